//go:build unix

package test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/expect"
	"github.com/terraformrunner/terraform-runner/tfrunner/tftest"
)

// cacheChildVar makes TestCacheIsSharedBetweenProcesses be one of those processes.
const cacheChildVar = "TFRUNNER_TEST_CACHE_CHILD"

func TestCacheIsSharedBetweenProcesses(t *testing.T) {
	t.Parallel()
	if os.Getenv(cacheChildVar) != "" {
		cloud := testenv.NewCloud(t)
		tf := tftest.New(t, tfrunner.Config{Env: cloud.Env(), Dir: fakeModule(t, `
			resource "fake_object" "a" { name = "a" }
			output "id" { value = fake_object.a.id }`)})
		tf.Apply(expect.Count("*", 1))
		assert.Equal(t, "a", tftest.Output[string](tf, "id"))
		return
	}

	dir := t.TempDir()
	shim, log := filepath.Join(dir, "shim"), filepath.Join(dir, "log")
	testenv.Write(t, dir, map[string]string{"script": fmt.Sprintf("#!/bin/sh\necho \"$1\" >>%q\nexec %q \"$@\"\n", log, testenv.Engine(t).Path)})
	// A file that this process had open for writing might be busy when it is run.
	require.NoError(t, exec.Command("install", filepath.Join(dir, "script"), shim).Run())

	// commands runs the test in n processes at once, and returns what they asked of Terraform.
	commands := func(n int) []string {
		var group sync.WaitGroup
		for range n {
			child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
			child.Env = append(os.Environ(), cacheChildVar+"=1", "TFRUNNER_HOME="+filepath.Join(dir, "home"), "TFRUNNER_BINARY="+shim)
			group.Go(func() {
				out, err := child.CombinedOutput()
				assert.NoError(t, err, "%s", out)
			})
		}
		group.Wait()
		text, err := os.ReadFile(log)
		require.NoError(t, err)
		require.NoError(t, os.Remove(log))
		return strings.Fields(string(text))
	}

	inits := slices.DeleteFunc(commands(3), func(command string) bool { return command != "init" })
	assert.Len(t, inits, 1)
	// Only a script is asked for its version again: in the checkout and outside it, in case it is a version manager's shim.
	assert.Equal(t, []string{"version", "version", "plan", "show", "apply", "destroy"}, commands(1))
}
