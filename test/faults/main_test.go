//go:build unix

// Package faults tests cleanup by doing harm to tests that run in child processes.
package faults

import (
	"flag"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
	"github.com/terraformrunner/terraform-runner/test/faults/victim"
	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/tftest"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

func TestMain(m *testing.M) {
	_ = flag.Set("test.parallel", "6") // these tests mostly wait
	os.Exit(testenv.Main(m))
}

// TestVictim applies each of the modules that it is given, in order, as a user's test would.
func TestVictim(t *testing.T) {
	if os.Getenv(victim.ModuleVar) == "" {
		t.Skip("runs only as a child of the other tests")
	}
	done := victim.Obey()
	for dir := range strings.SplitSeq(os.Getenv(victim.ModuleVar), ":") {
		cfg := tfrunner.Config{
			Dir: dir, Name: os.Getenv("VICTIM_NAME"),
			PlainProviders: os.Getenv("VICTIM_PLAIN") != "", AllowImports: true,
		}
		if token := os.Getenv("VICTIM_TOKEN"); token != "" {
			cfg.Vars = []tfvars.Source{tfvars.Values{"token": token}}
		}
		if provider := os.Getenv("VICTIM_MOCK"); provider != "" {
			cfg.Mocks = []tfrunner.Mock{{Provider: provider}}
		}
		if marks := os.Getenv("VICTIM_MOCK_HANGS"); marks != "" { // the directory in which a mocked create says that it has begun
			cfg.Mocks[0].Resources = map[string]tfrunner.Stub{"fake_object": {Func: func(call tfrunner.MockCall) (map[string]any, error) {
				if call.Op == tfrunner.MockCreate {
					testenv.Write(t, marks, map[string]string{"mocked": ""})
					time.Sleep(time.Hour)
				}
				return nil, nil
			}}}
		}
		cfg.CloseTimeout, _ = time.ParseDuration(os.Getenv("VICTIM_CLOSE_TIMEOUT"))
		if os.Getenv("VICTIM_OPEN") != "" {
			r, err := tfrunner.Open(t.Context(), tfrunner.Config{Dir: dir, Vars: cfg.Vars})
			require.NoError(t, err)
			_, err = r.Deploy(t.Context())
			require.NoError(t, err)
			continue
		}
		if os.Getenv("VICTIM_SERVE") != "" {
			cfg.Providers = simulator(t).Providers()
		}
		if os.Getenv("VICTIM_UNITS") != "" {
			cfg.AllowDeployed = true
			tftest.ApplyUnits(t, cfg)
			continue
		}
		if os.Getenv("VICTIM_SUITE") != "" {
			runSuite(t, cfg)
			continue
		}
		tf := tftest.New(t, cfg)
		t.Log("victim: sandbox", tf.Runner().ID())
		tf.Apply()
		if next := os.Getenv("VICTIM_UPGRADE"); next != "" {
			tf.SetModule(tfrunner.Module{Dir: next})
			tf.Plan()
		}
	}
	victim.Applied(done)
}
