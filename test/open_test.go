package test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/expect"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

func TestOpenPlanOptions(t *testing.T) {
	t.Parallel()
	cloud := testenv.NewCloud(t)
	dir := fakeModule(t, `
resource "fake_object" "a" { name = "a" }
resource "fake_object" "b" {
  name  = "b"
  value = "ours"
}`)
	r := newOpen(t, tfrunner.Config{Dir: dir, Env: cloud.Env(), Parallelism: 1, WarningsAsErrors: true})

	targeted := mustPlan(t, r, tfrunner.Target("fake_object.b"))
	assert.True(t, targeted.Incomplete)
	_, err := r.Apply(t.Context(), targeted)
	require.NoError(t, err)
	assert.Equal(t, []string{"b"}, cloud.Objects())

	require.NoError(t, mustPlan(t, r, tfrunner.Replace("fake_object.b")).Check(expect.Action("fake_object.b", tfplan.Replace)))
	require.NoError(t, mustPlan(t, r, tfrunner.DestroyAll()).Check(expect.Action("fake_object.b", tfplan.Delete)))
	cloud.Put("b", "theirs")
	drift := mustPlan(t, r, tfrunner.RefreshOnly())
	assert.Empty(t, drift.Changes())
	assert.Len(t, drift.Drift(), 1)

	require.NoError(t, r.Close())
	assert.Equal(t, []string{"b"}, cloud.Objects(), "Close must not destroy")
	assert.FileExists(t, filepath.Join(dir, "terraform.tfstate"))

	require.NoError(t, newOpen(t, tfrunner.Config{Dir: dir, Env: cloud.Env()}).Destroy(t.Context()))
	assert.Empty(t, cloud.Objects())
}

func TestOpenUnderALongTemporaryDirectory(t *testing.T) {
	t.Parallel()
	tmp := filepath.Join(t.TempDir(), strings.Repeat("临时", 20))
	require.NoError(t, os.Mkdir(tmp, 0o700))
	r := newOpen(t, tfrunner.Config{Dir: fakeModule(t, `resource "fake_object" "a" { name = "a" }`), Env: map[string]string{"TMPDIR": tmp}})
	assert.Len(t, mustPlan(t, r).Changes(), 1)
}

func TestOpenHonoursOrRefusesTheEnvironment(t *testing.T) {
	t.Parallel()
	dir := testenv.Files(t, map[string]string{"main.tf": `output "workspace" { value = terraform.workspace }`})
	log := filepath.Join(t.TempDir(), "terraform.log")
	env := map[string]string{"TF_WORKSPACE": "staging", "TF_CLI_ARGS": "-no-color", "TF_LOG": "info", "TF_LOG_PATH": log}
	assert.Equal(t, "staging", mustString(t, mustDeploy(t, newOpen(t, tfrunner.Config{Dir: dir, Env: env}))["workspace"]))
	assert.FileExists(t, filepath.Join(dir, "terraform.tfstate.d", "staging", "terraform.tfstate"))
	assert.FileExists(t, log)

	for want, cfg := range map[string]tfrunner.Config{
		"set only one":             {Dir: dir, Env: env, Workspace: "prod"},
		"TF_CLI_ARGS_apply is set": {Dir: dir, Env: map[string]string{"TF_CLI_ARGS_apply": "-lock=false"}},
		"cannot use Config.Mocks":  {Dir: dir, Mocks: []tfrunner.Mock{{Provider: "aws"}}},
	} {
		_, err := tfrunner.Open(t.Context(), cfg)
		assert.ErrorContains(t, err, want)
	}
}

func TestReviewedPlanIsAppliedByAnotherRunner(t *testing.T) {
	t.Parallel()
	main := "variable \"size\" {}\nvariable \"tier\" {}\nresource \"terraform_data\" \"a\" { input = var.size }\noutput \"size\" { value = terraform_data.a.output }\n"
	var secret []tfvars.Source
	if testenv.Engine(t).AtLeast("1.10", "1.11") {
		main += "variable \"token\" { ephemeral = true }"
		secret = []tfvars.Source{tfvars.Values{"token": "short-lived"}}
	}
	dir := testenv.Files(t, map[string]string{"main.tf": main, "terraform.tfvars": `size = "small"`})
	file := filepath.Join(t.TempDir(), "reviewed.tfplan")

	planner := newOpen(t, tfrunner.Config{Dir: dir, Workspace: "prod", Vars: append(secret, tfvars.Values{"size": "large", "tier": 1})})
	digest, err := planner.SavePlan(t.Context(), mustPlan(t, planner), file)
	require.NoError(t, err)
	require.NoError(t, planner.Close())
	info, err := os.Stat(file)
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o600), info.Mode().Perm())

	_, err = newOpen(t, tfrunner.Config{Dir: dir}).LoadPlan(t.Context(), file, digest)
	require.ErrorContains(t, err, `a plan for workspace "prod", but this runner is in "default"`)

	applier := newOpen(t, tfrunner.Config{Dir: dir, Workspace: "prod", Vars: secret})
	_, err = applier.Plan(t.Context())
	require.ErrorContains(t, err, "No value for required variable")
	_, err = applier.LoadPlan(t.Context(), file, "sha256:0")
	require.ErrorContains(t, err, "not the plan that was reviewed")

	apply := func() (tfplan.Outputs, error) {
		plan, err := applier.LoadPlan(t.Context(), file, digest)
		if err != nil {
			return nil, err
		}
		return applier.Apply(t.Context(), plan)
	}
	outputs, err := apply()
	require.NoError(t, err)
	assert.Equal(t, "large", mustString(t, outputs["size"]))

	_, err = apply()
	require.ErrorIs(t, err, tfrunner.ErrStalePlan)
	require.NotErrorIs(t, err, tfrunner.ErrLocked)
}

func TestPlanForAnotherBackendIsRefused(t *testing.T) {
	t.Parallel()
	dir := testenv.Files(t, map[string]string{"main.tf": "terraform {\n backend \"local\" {}\n}\nresource \"terraform_data\" \"a\" {}"})
	prod := newOpen(t, tfrunner.Config{Dir: dir, Backend: map[string]string{"path": "prod.tfstate"}})
	staging := newOpen(t, tfrunner.Config{Dir: dir, Backend: map[string]string{"path": "staging.tfstate"}})
	mustDeploy(t, prod)
	file := filepath.Join(t.TempDir(), "prod.tfplan")
	digest, err := prod.SavePlan(t.Context(), mustPlan(t, prod), file)
	require.NoError(t, err)

	_, err = staging.LoadPlan(t.Context(), file, digest)
	require.ErrorContains(t, err, "not made from the state in this backend")
	_, err = prod.LoadPlan(t.Context(), file, digest)
	require.NoError(t, err)
}

func TestScriptsSeeTheEnvironmentsVariables(t *testing.T) {
	t.Parallel()
	cfg := tfrunner.Config{
		Env:  map[string]string{"TF_VAR_tier": "from the environment"},
		Vars: []tfvars.Source{tfvars.Values{"tier": "from Vars"}},
		Dir: fakeModule(t, `
variable "tier" {}
data "fake_process" "script" { env = "TF_VAR_tier" }
output "seen" { value = "${data.fake_process.script.env_value}, ${var.tier}" }`),
	}
	for _, r := range []*tfrunner.Runner{newSandbox(t, cfg), newOpen(t, cfg)} {
		assert.Equal(t, "from the environment, from Vars", mustString(t, mustDeploy(t, r)["seen"]))
	}
}

func TestApplyIsRetriedOnlyAsAWhole(t *testing.T) {
	t.Parallel()
	cloud := testenv.NewCloud(t)
	r := newSandbox(t, tfrunner.Config{
		Env: cloud.Env(),
		Dir: fakeModule(t, "resource \"fake_object\" \"a\" {\n name = \"a\"\n fail_creates = 2\n}"),
		Retry: tfrunner.Retry{
			Delay:     time.Millisecond,
			Transient: func(e *tfrunner.Error) bool { return strings.Contains(e.Error(), "Injected failure") },
		},
	})
	_, err := r.Apply(t.Context(), mustPlan(t, r))
	require.ErrorContains(t, err, "Injected failure")

	checked := 0
	mustDeploy(t, r, func(*tfplan.Plan) error {
		checked++
		return nil
	})
	assert.Equal(t, 2, checked)
	assert.Equal(t, []string{"a"}, cloud.Objects())

	refusal := errors.New("refused")
	_, err = r.Deploy(t.Context(), func(*tfplan.Plan) error { return refusal })
	require.ErrorIs(t, err, refusal)
}

func TestOnlyInitsNetworkFailuresAreRetriedByDefault(t *testing.T) {
	t.Parallel()
	for status, tries := range map[int]int32{http.StatusServiceUnavailable: 2, http.StatusNotFound: 1} {
		var calls atomic.Int32
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodGet {
				calls.Add(1)
			}
			w.WriteHeader(status)
		}))
		t.Cleanup(server.Close)
		dir := testenv.Files(t, map[string]string{"main.tf": `module "m" { source = "` + server.URL + `/m.zip" }`})
		_, err := newOpen(t, tfrunner.Config{Dir: dir, Retry: tfrunner.Retry{Attempts: 2, Delay: time.Millisecond}}).Plan(t.Context())
		assert.Equal(t, "init", mustBeRunError(t, err).Command)
		assert.Equal(t, tries, calls.Load(), "status %d", status)
	}
}

func TestCancelledWaitForARetry(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	r := newSandbox(t, tfrunner.Config{
		Dir:   testenv.Files(t, map[string]string{"main.tf": `output "a" { value = file("absent") }`}),
		Retry: tfrunner.Retry{Delay: time.Hour, Transient: func(*tfrunner.Error) bool { return true }},
		OnEvent: func(e tfrunner.Event) {
			if e.Kind == tfrunner.Retrying {
				cancel()
			}
		},
	})
	_, err := r.Plan(ctx)
	require.ErrorIs(t, err, context.Canceled)
	assert.Equal(t, "plan", mustBeRunError(t, err).Command)
}

// A cloud block may leave its workspace to TF_WORKSPACE, and init then needs it.
func TestInitOfACloudBlockKnowsTheWorkspace(t *testing.T) {
	t.Parallel()
	var reached atomic.Bool
	host := httptest.NewUnstartedServer(http.NotFoundHandler())
	host.Config.ErrorLog = slog.NewLogLogger(slog.DiscardHandler, slog.LevelError)
	host.Config.ConnState = func(net.Conn, http.ConnState) { reached.Store(true) }
	host.StartTLS()
	t.Cleanup(host.Close)

	main := fmt.Sprintf("terraform {\n cloud {\n hostname = %q\n organization = \"o\"\n }\n}", host.Listener.Addr())
	_, err := newOpen(t, tfrunner.Config{Dir: testenv.Files(t, map[string]string{"main.tf": main}), Workspace: "prod"}).Plan(t.Context())
	require.Error(t, err, "the host is not trusted")
	assert.True(t, reached.Load(), "%v", err)
}

func TestPlanForAnotherEmptyBackendIsRefused(t *testing.T) {
	t.Parallel()
	const main = "terraform {\n backend \"local\" {}\n}\nresource \"terraform_data\" \"a\" {}"
	files := map[string]string{".git/HEAD": "", "prod/main.tf": main, "staging/main.tf": main}
	repository, clone := testenv.Files(t, files), testenv.Files(t, files)
	open := func(repository, dir, path string) *tfrunner.Runner {
		return newOpen(t, tfrunner.Config{Dir: filepath.Join(repository, dir), Backend: map[string]string{"path": path}})
	}
	planner, file := open(repository, "prod", "a.tfstate"), filepath.Join(t.TempDir(), "tfplan")
	digest, err := planner.SavePlan(t.Context(), mustPlan(t, planner), file)
	require.NoError(t, err)

	_, err = open(repository, "prod", "b.tfstate").LoadPlan(t.Context(), file, digest)
	require.ErrorIs(t, err, tfrunner.ErrStalePlan)
	require.ErrorContains(t, err, "which has another path")
	_, err = open(repository, "staging", "a.tfstate").LoadPlan(t.Context(), file, digest)
	require.ErrorContains(t, err, "in another directory")
	_, err = open(clone, "prod", "a.tfstate").LoadPlan(t.Context(), file, digest)
	require.NoError(t, err)
}

func TestPlanForAnEmptyBackendAtAnotherAddressIsRefused(t *testing.T) {
	t.Parallel()
	empty := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(empty.Close)
	dir := testenv.Files(t, map[string]string{"main.tf": "terraform {\n backend \"http\" {}\n}\noutput \"a\" { value = 1 }"})
	open := func(path string) *tfrunner.Runner {
		return newOpen(t, tfrunner.Config{Dir: dir, Env: map[string]string{"TF_HTTP_ADDRESS": empty.URL + path}})
	}
	prod, file := open("/prod"), filepath.Join(t.TempDir(), "tfplan")
	digest, err := prod.SavePlan(t.Context(), mustPlan(t, prod), file)
	require.NoError(t, err)

	_, err = open("/staging").LoadPlan(t.Context(), file, digest)
	require.ErrorContains(t, err, "with another value of TF_HTTP_ADDRESS")
	_, err = prod.LoadPlan(t.Context(), file, digest)
	require.NoError(t, err)
}

func TestMisspeltWorkspaceIsNotCreated(t *testing.T) {
	t.Parallel()
	dir := testenv.Files(t, map[string]string{"main.tf": `output "a" { value = 1 }`})
	var warnings []string
	mustDeploy(t, newOpen(t, tfrunner.Config{Dir: dir, Workspace: "prod", OnEvent: func(e tfrunner.Event) {
		if e.Kind == tfrunner.Diagnosed {
			warnings = append(warnings, e.Diagnostic.Summary)
		}
	}}))
	assert.Equal(t, []string{`The workspace "prod" is new`}, warnings)

	_, err := newOpen(t, tfrunner.Config{Dir: dir, Workspace: "prd"}).Plan(t.Context())
	require.ErrorContains(t, err, `there is no workspace "prd"; did you mean "prod"?`)
	assert.NoDirExists(t, filepath.Join(dir, "terraform.tfstate.d", "prd"))
}
