//go:build unix

package test

import (
	"net/http"
	"net/url"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/expect"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

// checkOwnership runs the modules in testdata/ownership/NAME, whose table has at least so many types.
// Each is made and removed. It is then made again by an owner, and a third sandbox must leave that one as it is.
// The looks that refuse the third would have refused the owner too, had the first left anything.
func checkOwnership(t *testing.T, name string, env map[string]string, types int) {
	dir := filepath.Join("testdata", "ownership", name)
	t.Run("what hangs from a new object is not refused", func(t *testing.T) {
		t.Parallel()
		mustDeploy(t, newSandbox(t, tfrunner.Config{Env: env, Dir: filepath.Join(dir, "family")}))
	})
	t.Run("table", func(t *testing.T) {
		t.Parallel()
		mustDeploy(t, newSandbox(t, tfrunner.Config{Env: env, Dir: filepath.Join(dir, "base")}))
		table := func(by string) *tfrunner.Runner {
			return newSandbox(t, tfrunner.Config{Env: env, Dir: filepath.Join(dir, "table"), Parallelism: 50, Vars: []tfvars.Source{tfvars.Values{"by": by}}})
		}
		first := table("first")
		mustDeploy(t, first)
		require.NoError(t, first.Close())

		owner, intruder := table("owner"), table("intruder")
		mustDeploy(t, owner)
		plan := mustPlan(t, intruder)
		require.GreaterOrEqual(t, len(plan.Changes()), types)
		_, err := intruder.Apply(t.Context(), plan)
		refused := map[string]string{}
		for _, d := range mustBeRunError(t, err).Diagnostics {
			refused[d.Address] += d.Detail
		}
		for _, c := range plan.Changes() {
			assert.Contains(t, refused[c.Address.String()], "exists already", c.Address.String())
		}
		require.NoError(t, intruder.Close())
		assert.NoError(t, mustPlan(t, owner).Check(expect.NoChanges()))
	})
}

func TestOwnershipOnAWS(t *testing.T) {
	t.Parallel()
	moto := testenv.StartMoto(t)
	checkOwnership(t, "aws", moto.Env(), 34)
	checkProtection(t, moto)
}

func TestOwnershipOnPostgreSQL(t *testing.T) {
	t.Parallel()
	testenv.NeedProviders(t, "postgresql")
	server, err := url.Parse(testenv.StartPostgres(t))
	require.NoError(t, err)
	checkOwnership(t, "postgresql", map[string]string{
		"PGHOST": server.Hostname(), "PGPORT": server.Port(), "PGUSER": server.User.Username(), "PGPASSWORD": testenv.PostgresPassword, "PGSSLMODE": "disable",
	}, 6)
}

func TestOwnershipOnKubernetes(t *testing.T) {
	t.Parallel()
	cluster := testenv.StartKubernetes(t)
	checkOwnership(t, "kubernetes", cluster.Env(), 10)
	checkHelmLeftovers(t, cluster)

	t.Run("the default service account of a namespace that exists is refused", func(t *testing.T) {
		t.Parallel()
		const path = "/api/v1/namespaces/default/serviceaccounts/default"
		_, before := cluster.Call(t, http.MethodGet, path, "")
		r := newSandbox(t, tfrunner.Config{Env: cluster.Env(), Dir: testenv.Files(t, map[string]string{"main.tf": `
resource "kubernetes_default_service_account_v1" "this" {
  metadata { namespace = "default" }
  automount_service_account_token = false
}`})})
		_, err := r.Deploy(t.Context())
		assert.ErrorContains(t, err, "exists already")
		require.NoError(t, r.Close())
		_, after := cluster.Call(t, http.MethodGet, path, "")
		assert.Equal(t, before, after)
	})
	t.Run("a release whose install times out is removed", func(t *testing.T) {
		t.Parallel()
		r := newSandbox(t, tfrunner.Config{Env: cluster.Env(), Dir: testenv.Files(t, map[string]string{
			"chart/Chart.yaml":             "{apiVersion: v2, name: slow, version: 1.0.0}",
			"chart/templates/service.yaml": `{apiVersion: v1, kind: Service, metadata: {name: slow}, spec: {type: LoadBalancer, ports: [{port: 80}]}}`,
			"main.tf": `
resource "helm_release" "slow" {
  name    = "slow"
  chart   = "${path.module}/chart"
  timeout = 2
}`})})
		_, err := r.Deploy(t.Context())
		require.ErrorContains(t, err, "deadline exceeded")
		require.NoError(t, r.Close())
		for _, path := range []string{"services/slow", "secrets/sh.helm.release.v1.slow.v1"} {
			status, _ := cluster.Call(t, http.MethodGet, "/api/v1/namespaces/default/"+path, "")
			assert.Equal(t, http.StatusNotFound, status, path)
		}
	})
}
