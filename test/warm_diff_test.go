package test

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
	"github.com/terraformrunner/terraform-runner/tfrunner/tftest"
)

// A warmOutcome is all that a user can see of planning and applying one version of a module.
type warmOutcome struct {
	Plan        map[string]any
	Outputs     map[string]any
	Diagnostics []string
}

// warmObserve plans, and with apply set applies, and reports what came of it.
func warmObserve(t *testing.T, r *tfrunner.Runner, apply bool) (o warmOutcome) {
	t.Helper()
	plan, err := r.Plan(t.Context())
	if err == nil {
		assert.NoError(t, json.Unmarshal(plan.JSON(), &o.Plan))
		delete(o.Plan, "timestamp")
		if unordered, ok := o.Plan["relevant_attributes"].([]any); ok {
			slices.SortFunc(unordered, func(a, b any) int { return cmp.Compare(fmt.Sprint(a), fmt.Sprint(b)) })
		}
	}
	if err == nil && apply {
		var outputs tfplan.Outputs
		outputs, err = r.Apply(t.Context(), plan)
		o.Outputs = map[string]any{}
		for name, value := range outputs {
			o.Outputs[name], _ = tfplan.As[any](value)
		}
	}
	diagnostics := r.Warnings()
	if failure, ok := errors.AsType[*tfrunner.Error](err); ok {
		diagnostics = failure.Diagnostics
	} else {
		assert.NoError(t, err)
	}
	for _, d := range diagnostics {
		o.Diagnostics = append(o.Diagnostics, d.String())
	}
	slices.Sort(o.Diagnostics)
	return o
}

// warmCompare applies the versions of a module in turn, with and without warm providers, each on a cloud of
// its own. It requires the same outcomes, and returns the last.
func warmCompare(t *testing.T, env map[string]string, versions ...map[string]string) warmOutcome {
	t.Helper()
	var outcomes [2][]warmOutcome
	for i, plain := range []bool{true, false} {
		cloud := testenv.NewCloud(t)
		cfg := tfrunner.Config{Dir: testenv.Files(t, versions[0]), Env: cloud.Env(), PlainProviders: plain}
		maps.Copy(cfg.Env, env)
		tf := tftest.New(t, cfg)
		for n, files := range versions {
			if n > 0 {
				tf.SetModule(tfrunner.Module{Dir: testenv.Files(t, files)})
			}
			outcomes[i] = append(outcomes[i], warmObserve(t, tf.Runner(), true))
		}
		tf.Destroy()
		assert.Empty(t, cloud.Objects())
	}
	require.Equal(t, outcomes[0], outcomes[1], "plain providers against warm ones")
	return outcomes[1][len(versions)-1]
}

func warmModule(body string) map[string]string {
	return map[string]string{"main.tf": testenv.RequireFake + body}
}

func TestWarmMatchesPlain(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		terraform, tofu string // the first versions that have the feature
		versions        []map[string]string
		want            any    // the last output named "out"
		diagnostic      string // part of the last diagnostics
	}{
		"both protocols, child modules and relative paths": {
			versions: []map[string]string{{
				"data/a.txt": "from a file",
				"main.tf": testenv.RequireFake + `
					data "fake_process" "p" { path = "data/a.txt" }
					module "child" {
					  source = "./child"
					  value  = data.fake_process.p.content
					}
					output "out" { value = module.child.value }`,
				"child/main.tf": `
					terraform {
					  required_providers {
					    old = { source = "` + testenv.Fake5 + `" }
					  }
					}
					variable "value" {}
					resource "fake_item" "a" {
					  provider = old
					  name     = "a"
					  value    = var.value
					  warning  = "Mind this"
					  rule { port = 443 }
					}
					check "there" {
					  data "fake_lookup" "a" {
					    provider = old
					    name     = fake_item.a.id
					  }
					  assert {
					    condition     = data.fake_lookup.a.value == var.value
					    error_message = "Wrong value."
					  }
					}
					output "value" { value = fake_item.a.value }`,
			}},
			want: "from a file", diagnostic: "Mind this",
		},
		"a type that is only in the state": {
			versions: []map[string]string{
				warmModule(`resource "fake_item" "a" { name = "a" }`),
				warmModule(`output "out" { value = "gone" }`),
			},
			want: "gone",
		},
		"moved across types": {
			terraform: "1.8", tofu: "1.10",
			versions: []map[string]string{
				warmModule(`resource "fake_object" "a" { name = "a" }`),
				warmModule(`
					resource "fake_item" "b" { name = "a" }
					moved {
					  from = fake_object.a
					  to   = fake_item.b
					}
					output "out" { value = fake_item.b.id }`),
			},
			want: "a",
		},
		"a provider configured from a resource": {
			versions: []map[string]string{warmModule(`
				resource "fake_object" "region" { name = "late" }
				provider "fake" {
				  alias  = "late"
				  region = fake_object.region.id
				}
				data "fake_process" "p" {
				  provider   = fake.late
				  depends_on = [fake_object.region]
				}
				output "out" { value = data.fake_process.p.region }`)},
			want: "late",
		},
		"functions and ephemeral resources": {
			terraform: "1.10", tofu: "1.11",
			versions: []map[string]string{warmModule(`
				ephemeral "fake_token" "t" { name = "t" }
				provider "fake" {
				  alias  = "other"
				  region = provider::fake::upper("west")
				  token  = ephemeral.fake_token.t.value
				}
				resource "fake_object" "a" {
				  provider = fake.other
				  name     = "a"
				}
				output "out" { value = fake_object.a.region }`)},
			want: "WEST",
		},
		"an invalid provider block": {
			versions: []map[string]string{warmModule(`
				provider "fake" { region = "invalid" }
				data "fake_process" "p" {}`)},
			diagnostic: "Invalid region",
		},
		"a warning about the provider block": {
			versions: slices.Repeat([]map[string]string{warmModule(`
				provider "fake" { region = "deprecated" }
				data "fake_process" "p" {}`)}, 2),
			diagnostic: "Deprecated region",
		},
		"a misspelt type": {
			versions:   []map[string]string{warmModule(`resource "fake_objekt" "a" {}`)},
			diagnostic: `Did you mean "fake_object"?`,
		},
		"a failed create": {
			versions: []map[string]string{warmModule(`
				resource "fake_object" "a" {
				  name         = "a"
				  fail_creates = -1
				}`)},
			diagnostic: "Injected failure",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if c.terraform != "" {
				testenv.NeedVersion(t, c.terraform, c.tofu)
			}
			last := warmCompare(t, nil, c.versions...)
			assert.Equal(t, c.want, last.Outputs["out"], last.Diagnostics)
			assert.Contains(t, strings.Join(last.Diagnostics, "\n"), c.diagnostic)
		})
	}
}

// warmRepeat requires that each of many warm plans is the one that plain providers give.
func warmRepeat(t *testing.T, cfg tfrunner.Config, times int) *tftest.Sandbox {
	t.Helper()
	warm := tftest.New(t, cfg)
	cfg.PlainProviders = true
	want := warmObserve(t, tftest.New(t, cfg).Runner(), false)
	require.NotNil(t, want.Plan, want.Diagnostics)
	for range times {
		require.Equal(t, want, warmObserve(t, warm.Runner(), false))
	}
	return warm
}

func TestWarmAliasesNeverMix(t *testing.T) {
	t.Parallel()
	testenv.Slow(t)
	tf := warmRepeat(t, tfrunner.Config{Dir: testenv.Files(t, warmModule(`
		provider "fake" { region = "east" }
		provider "fake" {
		  alias  = "west"
		  region = "west"
		}
		data "fake_process" "east" {}
		data "fake_process" "west" { provider = fake.west }
		output "regions" { value = [data.fake_process.east.region, data.fake_process.west.region] }`))}, 50)
	tf.Apply()
	assert.Equal(t, []string{"east", "west"}, tftest.Output[[]string](tf, "regions"))
}

func TestWarmSandboxesKeepTheirEnvironments(t *testing.T) {
	t.Parallel()
	dir := testenv.Files(t, warmModule(`
		data "fake_process" "p" { env = "OWNER" }
		output "seen" { value = "${data.fake_process.p.region} ${data.fake_process.p.env_value}" }`))
	sandbox := func(i int, plain bool) *tfrunner.Runner {
		env := map[string]string{"OWNER": fmt.Sprint("owner-", i), "FAKE_REGION": fmt.Sprint("region-", i)}
		if i == 0 { // the same request as the others', which only the environment makes invalid
			env["FAKE_REGION"] = "invalid"
		}
		return tftest.New(t, tfrunner.Config{Dir: dir, Env: env, PlainProviders: plain}).Runner()
	}
	var outcomes [16]warmOutcome
	var wg sync.WaitGroup
	for i := range outcomes {
		r := sandbox(i, false)
		wg.Go(func() { outcomes[i] = warmObserve(t, r, false) })
	}
	wg.Wait()

	assert.Contains(t, fmt.Sprint(outcomes[0].Diagnostics), "Invalid region")
	for i, outcome := range outcomes {
		if i < 2 {
			assert.Equal(t, warmObserve(t, sandbox(i, true), false), outcome)
		}
		if i > 0 {
			assert.Contains(t, fmt.Sprint(outcome.Plan["output_changes"]), fmt.Sprintf("region-%d owner-%d ", i, i))
		}
	}
}
