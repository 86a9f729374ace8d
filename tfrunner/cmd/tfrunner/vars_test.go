package main

import (
	"bytes"
	"encoding/json"
	"os/exec"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
	"github.com/terraformrunner/terraform-runner/internal/varcases"
)

func TestVarsAgreesWithRecordedCases(t *testing.T) {
	t.Parallel()
	for _, c := range varcases.All(t) {
		if c.NeedsTerraform() {
			continue
		}
		t.Run(c.Name, func(t *testing.T) {
			t.Parallel()
			if answer, ok := c.Differs["tofu-1.11.5"]; ok && testenv.Engine(t).Tofu {
				c.Answer = answer
			}
			var stdout, stderr bytes.Buffer
			cmd := exec.Command("tfrunner", slices.Concat([]string{"vars", ".", "-json", "-show-sensitive"}, c.Args)...)
			cmd.Dir, cmd.Stdout, cmd.Stderr = c.Write(t), &stdout, &stderr
			cmd.Env = append(cmd.Environ(), "TFRUNNER_HOME="+t.TempDir())
			for name, value := range c.Env {
				cmd.Env = append(cmd.Env, name+"="+value)
			}
			err := cmd.Run()

			if c.WantError != "" {
				assert.Equal(t, exitCannotRun, cmd.ProcessState.ExitCode())
				assert.Contains(t, stderr.String(), c.Summary())
				assert.Empty(t, stdout.String())
				return
			}
			require.NoError(t, err, stderr.String())
			assert.Contains(t, stderr.String(), c.WantWarning)
			assert.Equal(t, c.Want, explainedValues(t, &stdout))
		})
	}
}

func explainedValues(t *testing.T, stdout *bytes.Buffer) map[string]any {
	var explained map[string]struct{ Value any }
	decoder := json.NewDecoder(stdout)
	decoder.UseNumber()
	require.NoError(t, decoder.Decode(&explained))
	values := map[string]any{}
	for name, variable := range explained {
		values[name] = variable.Value
	}
	return values
}

func BenchmarkVars(b *testing.B) {
	for _, c := range varcases.Large() {
		b.Run(c.Name, func(b *testing.B) {
			dir := c.Write(b)
			for b.Loop() {
				require.NoError(b, exec.Command("tfrunner", "vars", dir, "-json").Run())
			}
		})
	}
}
