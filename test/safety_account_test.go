package test

import (
	"encoding/xml"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/expect"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

// motoKeys are temporary keys for one of moto's accounts.
type motoKeys struct {
	t    *testing.T
	moto *testenv.Moto

	ID     string `xml:"AssumeRoleResult>Credentials>AccessKeyId"`
	Secret string `xml:"AssumeRoleResult>Credentials>SecretAccessKey"`
	Token  string `xml:"AssumeRoleResult>Credentials>SessionToken"`
}

// logIn returns new keys each time, as a CI job gets.
func logIn(t *testing.T, moto *testenv.Moto, account string) motoKeys {
	keys := motoKeys{t: t, moto: moto, ID: "test"}
	form := url.Values{"Action": {"AssumeRole"}, "Version": {"2011-06-15"}, "RoleSessionName": {"ci"}, "RoleArn": {"arn:aws:iam::" + account + ":role/ci"}}
	require.NoError(t, xml.Unmarshal([]byte(keys.call("sts", "", form.Encode())), &keys))
	return keys
}

func (k motoKeys) call(service, target, body string) string {
	request, err := http.NewRequestWithContext(k.t.Context(), http.MethodPost, k.moto.URL, strings.NewReader(body))
	require.NoError(k.t, err)
	request.Header.Set("Authorization", fmt.Sprintf("AWS4-HMAC-SHA256 Credential=%s/20260101/eu-west-1/%s/aws4_request, SignedHeaders=host, Signature=0", k.ID, service))
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	if target != "" {
		request.Header.Set("X-Amz-Target", target)
		request.Header.Set("Content-Type", "application/x-amz-json-1.1")
	}
	response, err := http.DefaultClient.Do(request)
	require.NoError(k.t, err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	require.NoError(k.t, err)
	return string(answer)
}

func (k motoKeys) parameter() string {
	return k.call("ssm", "AmazonSSM.GetParameter", `{"Name": "shared"}`)
}

func (k motoKeys) env() map[string]string {
	env := k.moto.Env()
	maps.Copy(env, map[string]string{"AWS_ACCESS_KEY_ID": k.ID, "AWS_SECRET_ACCESS_KEY": k.Secret, "AWS_SESSION_TOKEN": k.Token})
	return env
}

const sharedParameter = `
resource "aws_ssm_parameter" "p" {
  name  = "shared"
  type  = "String"
  value = "ours"
}`

func TestAnotherAccountIsNeitherSweptNorResumed(t *testing.T) {
	t.Parallel()
	const ourAccount, theirAccount, emptyAccount = "111111111111", "222222222222", "333333333333"
	moto := testenv.StartMoto(t)
	ours, theirs := logIn(t, moto, ourAccount), logIn(t, moto, theirAccount)
	theirs.call("ssm", "AmazonSSM.PutParameter", `{"Name": "shared", "Value": "theirs", "Type": "String"}`)

	cfg := tfrunner.Config{Keep: true, Name: t.Name(), Env: ours.env(), Dir: testenv.Files(t, map[string]string{"main.tf": sharedParameter})}
	first := newSandbox(t, cfg)
	mustDeploy(t, first)
	require.NoError(t, first.Close())
	sweep := func(keys motoKeys) error {
		_, err := tfrunner.Sweep(t.Context(), tfrunner.SweepOptions{IDs: []string{first.ID()}, Env: keys.env()})
		return err
	}

	// Given the object's identity, as by newer engines, the provider notices the namesake by itself.
	const namesake = "it finds another object in place of aws_ssm_parameter|Unexpected Identity Change"
	require.Regexp(t, namesake, sweep(theirs))
	require.ErrorContains(t, sweep(logIn(t, moto, emptyAccount)), "it does not find aws_ssm_parameter.p")
	cfg.Env = theirs.env()
	_, err := tfrunner.Sandbox(t.Context(), cfg)
	require.ErrorContains(t, err, "another account (AWS_ACCESS_KEY_ID had another value")
	assert.Contains(t, ours.parameter(), `"ours"`)

	cfg.Env = logIn(t, moto, ourAccount).env()
	resumed := newSandbox(t, cfg)
	require.NoError(t, mustPlan(t, resumed).Check(expect.NoChanges()))
	require.NoError(t, resumed.Close())

	// After a kill, only the journal may know the object.
	testenv.Write(t, filepath.Join(os.Getenv("TFRUNNER_HOME"), "sandboxes", first.ID()), map[string]string{"terraform.tfstate": `{"version": 4, "resources": []}`})
	require.Regexp(t, namesake, sweep(theirs))

	require.NoError(t, sweep(logIn(t, moto, ourAccount)))
	assert.Contains(t, ours.parameter(), "ParameterNotFound")
	assert.Contains(t, theirs.parameter(), `"theirs"`)
}

// twoAccounts returns keys for two accounts, the second of which has a namesake of sharedParameter.
func twoAccounts(t *testing.T) (moto *testenv.Moto, ours, theirs motoKeys) {
	moto = testenv.StartMoto(t)
	ours, theirs = logIn(t, moto, "111111111111"), logIn(t, moto, "222222222222")
	theirs.call("ssm", "AmazonSSM.PutParameter", `{"Name": "shared", "Value": "theirs", "Type": "String"}`)
	return moto, ours, theirs
}

func TestTeardownNoticesASwitchOfAccount(t *testing.T) {
	t.Parallel()
	moto, ours, theirs := twoAccounts(t)
	home, env := t.TempDir(), moto.Env()
	maps.Copy(env, map[string]string{"AWS_ACCESS_KEY_ID": "", "AWS_SECRET_ACCESS_KEY": "", "AWS_SHARED_CREDENTIALS_FILE": filepath.Join(home, "credentials")})
	switchTo := func(k motoKeys) {
		testenv.Write(t, home, map[string]string{"credentials": fmt.Sprintf(
			"[default]\naws_access_key_id = %s\naws_secret_access_key = %s\naws_session_token = %s\n", k.ID, k.Secret, k.Token)})
	}

	switchTo(ours)
	r := newSandbox(t, tfrunner.Config{Env: env, Dir: testenv.Files(t, map[string]string{"main.tf": sharedParameter})})
	mustDeploy(t, r)
	switchTo(theirs)
	require.ErrorContains(t, r.Destroy(t.Context()), "another account (AWS_SHARED_CREDENTIALS_FILE had another value)")
	assert.Contains(t, ours.parameter(), `"ours"`)

	switchTo(logIn(t, moto, "111111111111"))
	require.NoError(t, r.Close())
	assert.Contains(t, ours.parameter(), "ParameterNotFound")
	assert.Contains(t, theirs.parameter(), `"theirs"`)
}

func TestAnotherAccountBehindTheSameSettingsIsNotSwept(t *testing.T) {
	t.Parallel()
	moto, ours, theirs := twoAccounts(t)
	home, env := t.TempDir(), moto.Env()
	maps.Copy(env, map[string]string{"AWS_ACCESS_KEY_ID": "", "AWS_SECRET_ACCESS_KEY": "", "AWS_CONFIG_FILE": filepath.Join(home, "config")})
	switchTo := func(k motoKeys) {
		testenv.Write(t, home, map[string]string{
			"config": "[default]\ncredential_process = cat " + filepath.Join(home, "keys"),
			"keys":   fmt.Sprintf(`{"Version": 1, "AccessKeyId": %q, "SecretAccessKey": %q, "SessionToken": %q}`, k.ID, k.Secret, k.Token),
		})
	}

	switchTo(ours)
	r := newSandbox(t, tfrunner.Config{Keep: true, Name: t.Name(), Env: env, Dir: testenv.Files(t, map[string]string{"main.tf": sharedParameter})})
	mustDeploy(t, r)
	require.NoError(t, r.Close())
	sweep := func(keys motoKeys) error {
		switchTo(keys)
		_, err := tfrunner.Sweep(t.Context(), tfrunner.SweepOptions{IDs: []string{r.ID()}, Env: env})
		return err
	}
	require.ErrorContains(t, sweep(theirs), "its settings are the same")
	require.ErrorContains(t, sweep(logIn(t, moto, "333333333333")), "is in another account")
	assert.Contains(t, theirs.parameter(), `"theirs"`)
	require.NoError(t, sweep(ours))
	assert.Contains(t, ours.parameter(), "ParameterNotFound")
}

func TestOtherCredentialsNeedSameAccountIfTheProviderCannotTell(t *testing.T) {
	t.Parallel()
	cloud := testenv.NewCloud(t)
	cfg := tfrunner.Config{Keep: true, Name: t.Name(), Env: cloud.Env(), Dir: fakeModule(t, `
variable "token" { default = "first" }
provider "fake" { token = var.token }
resource "fake_object" "a" { name = "a" }`)}
	first := newSandbox(t, cfg)
	mustDeploy(t, first)
	require.NoError(t, first.Close())

	cfg.Vars = []tfvars.Source{tfvars.Values{"token": "second"}}
	_, err := tfrunner.Sandbox(t.Context(), cfg)
	require.ErrorContains(t, err, "another account (token of provider fake had another value)")
	cfg.SameAccount = true
	require.NoError(t, newSandbox(t, cfg).Close())

	o := tfrunner.SweepOptions{IDs: []string{first.ID()}, Env: map[string]string{"FAKE_DIR": cloud.Dir, "FAKE_API_KEY": "new"}}
	_, err = tfrunner.Sweep(t.Context(), o)
	require.ErrorContains(t, err, "another account (FAKE_API_KEY was not set)")
	assert.Equal(t, []string{"a"}, cloud.Objects())
	o.SameAccount = true
	_, err = tfrunner.Sweep(t.Context(), o)
	require.NoError(t, err)
	assert.Empty(t, cloud.Objects())
}
