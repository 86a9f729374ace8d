//go:build unix

package faults

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
)

// topicModule makes a topic whose name extends those of its dependencies, and logs its apply and its destroy.
// The apply waits while a file named after the topic exists.
const topicModule = `
variable "name" { type = string }
variable "after" { type = list(string) }
resource "aws_sns_topic" "this" { name = join("-", concat([for arn in var.after : split(":", arn)[5]], [var.name])) }
resource "terraform_data" "log" {
  input = terraform_data.farewell.output
  provisioner "local-exec" {
    command = "echo + ${self.input} >> $UNITS_DIR/log; while [ -e $UNITS_DIR/${self.input} ]; do sleep 0.1; done"
  }
}
resource "terraform_data" "farewell" {
  input = aws_sns_topic.this.name
  provisioner "local-exec" {
    when    = destroy
    command = "echo - ${self.input} >> $UNITS_DIR/log"
  }
}
output "arn" { value = aws_sns_topic.this.arn }
`

// fiveUnits has no mock outputs, and a backend whose bucket does not exist. Its names are in no order of the dependencies.
func fiveUnits(t *testing.T) string {
	files := map[string]string{
		"topic/main.tf": topicModule,
		"root.hcl": `
terraform { source = "${get_parent_terragrunt_dir()}/topic" }
remote_state {
  backend  = "s3"
  generate = { path = "backend.tf", if_exists = "overwrite" }
  config   = { bucket = "absent", key = path_relative_to_include(), region = "eu-west-1" }
}`,
	}
	for name, after := range map[string][]string{"net": nil, "db": {"net"}, "queue": {"db"}, "app": {"net", "queue"}, "cdn": {"app"}} {
		text, arns := `include "root" { path = find_in_parent_folders("root.hcl") }`, ""
		for _, other := range after {
			text += fmt.Sprintf("\ndependency %q { config_path = \"../%[1]s\" }", other)
			arns += "dependency." + other + ".outputs.arn, "
		}
		files["live/"+name+"/terragrunt.hcl"] = text + fmt.Sprintf("\ninputs = { name = %q, after = [%s] }", name, arns)
	}
	return filepath.Join(testenv.Files(t, files), "live")
}

func TestUnitsAreDestroyedInReverseAfterAKill(t *testing.T) {
	t.Parallel()
	path, moto := testenv.NeedTerragrunt(t), testenv.StartMoto(t)
	topics := []string{"net", "net-db", "net-db-queue", "net-net-db-queue-app", "net-net-db-queue-app-cdn"}
	run := func(t *testing.T, killAt int, env ...string) {
		dir := t.TempDir()
		env = append(env, "VICTIM_UNITS=1", "PATH="+path, "UNITS_DIR="+dir, "TMPDIR="+dir)
		for name, value := range moto.Env() {
			env = append(env, name+"="+value)
		}
		log := func() string {
			text, _ := os.ReadFile(filepath.Join(dir, "log"))
			return string(text)
		}
		applied := topics[:killAt+1]
		testenv.Write(t, dir, map[string]string{topics[killAt]: ""})
		c := spawn(t, testenv.NewCloud(t), childOptions{modules: []string{fiveUnits(t)}, env: env})
		require.True(t, c.reaches(func() bool { return strings.Contains(log(), topics[killAt]) }))
		c.kill()
		require.NoError(t, os.Remove(filepath.Join(dir, topics[killAt])))
		c.settle()

		want := ""
		for _, topic := range applied {
			want += "+ " + topic + "\n"
		}
		for i := len(applied) - 1; i >= 0; i-- {
			want += "- " + applied[i] + "\n"
		}
		assert.Equal(t, want, log())
		views, _ := filepath.Glob(filepath.Join(dir, "tfrunner-view*"))
		assert.Empty(t, views)
		assert.NotContains(t, listTopics(t, moto), "arn:aws:sns")
	}
	t.Run("mocked", func(t *testing.T) { run(t, 3, "VICTIM_MOCK=all") })
	t.Run("on moto", func(t *testing.T) { run(t, 4) })
}

func listTopics(t *testing.T, moto *testenv.Moto) string {
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, moto.URL+"/?Action=ListTopics", nil)
	require.NoError(t, err)
	request.Header.Set("Authorization", "AWS4-HMAC-SHA256 Credential=test/20260101/eu-west-1/sns/aws4_request, SignedHeaders=host, Signature=0")
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	require.Contains(t, string(body), "ListTopicsResponse")
	return string(body)
}
