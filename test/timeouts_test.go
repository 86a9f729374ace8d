package test

import (
	"context"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
	"github.com/terraformrunner/terraform-runner/tfrunner"
)

func TestKubernetesWaitsAreNotDrawnOut(t *testing.T) {
	t.Parallel()
	k := testenv.StartKubernetes(t)

	t.Run("a stuck finalizer is waited for once", func(t *testing.T) {
		t.Parallel()
		r, err := tfrunner.Sandbox(t.Context(), tfrunner.Config{Env: k.Env(), Dir: testenv.Files(t, map[string]string{"main.tf": `
resource "kubernetes_namespace_v1" "stuck" {
  metadata { name = "stuck" }
  timeouts { delete = "3s" }
}`})})
		require.NoError(t, err)
		mustDeploy(t, r)
		status, answer := k.Call(t, "PATCH", "/api/v1/namespaces/stuck", `{"metadata": {"finalizers": ["example.com/hold"]}}`)
		require.Equal(t, http.StatusOK, status, answer)

		var leak *tfrunner.LeakError
		require.ErrorAs(t, r.Close(), &leak)
		assert.Len(t, leak.Survivors, 1)
		_, metrics := k.Call(t, "GET", "/metrics", "")
		var deletes []string
		for line := range strings.Lines(metrics) {
			if strings.HasPrefix(line, "apiserver_request_total{") && strings.Contains(line, `resource="namespaces"`) && strings.Contains(line, `verb="DELETE"`) {
				deletes = append(deletes, line[strings.LastIndex(line, " ")+1:])
			}
		}
		assert.Equal(t, []string{"1\n"}, deletes)
	})

	t.Run("Helm's wait ends with the grace", func(t *testing.T) {
		t.Parallel()
		const deployment = "/apis/apps/v1/namespaces/default/deployments/slow"
		r, err := tfrunner.Sandbox(t.Context(), tfrunner.Config{Env: k.Env(), Dir: testenv.Files(t, map[string]string{
			"main.tf":          "resource \"helm_release\" \"a\" {\nname = \"slow\"\nchart = \"./chart\"\ntimeout = 3600\n}",
			"chart/Chart.yaml": "apiVersion: v2\nname: slow\nversion: 1.0.0\n",
			"chart/templates/never-ready.yaml": "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: slow}\n" +
				"spec: {selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: {containers: [{name: c, image: none}]}}}\n",
		})})
		require.NoError(t, err)
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		done := make(chan error, 1)
		go func() {
			_, err := r.Deploy(ctx)
			done <- err
		}()
		require.Eventually(t, func() bool {
			status, _ := k.Call(t, "GET", deployment, "")
			return status == http.StatusOK || len(done) > 0
		}, 3*time.Minute, 100*time.Millisecond)
		cancel()
		select {
		case err := <-done:
			require.ErrorIs(t, err, context.Canceled)
		case <-time.After(3 * time.Minute):
			t.Fatal("the apply is still waiting")
		}
		require.NoError(t, r.Close())
		status, _ := k.Call(t, "GET", deployment, "")
		assert.Equal(t, http.StatusNotFound, status)
	})
}
