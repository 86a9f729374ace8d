package test

import (
	"flag"
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
)

var planRecord = flag.Bool("record-plans", false, "rewrite the plans in tfrunner/tfplan/testdata that this engine made")

// TestRecordPlans runs the scenarios behind the tests of tfplan and expect, and
// saves what the engine prints.
func TestRecordPlans(t *testing.T) {
	if !*planRecord {
		t.Skip("needs -record-plans")
	}
	engine := testenv.Engine(t)
	product := "terraform-"
	if engine.Tofu {
		product = "opentofu-"
	}
	testdata, err := filepath.Abs("../tfrunner/tfplan/testdata")
	require.NoError(t, err)
	out := filepath.Join(testdata, product+engine.Version.String())
	require.NoError(t, os.MkdirAll(out, 0o755))

	tf := func(ts *testscript.TestScript, wantFailure bool, args []string) {
		if err := ts.Exec(engine.Path, args...); (err != nil) != wantFailure {
			ts.Fatalf("unexpected result: %v", err)
		}
	}
	keep := func(ts *testscript.TestScript, _ bool, args []string) {
		ts.Check(os.WriteFile(filepath.Join(out, args[0]), []byte(ts.ReadFile("stdout")), 0o644))
	}
	record := func(ts *testscript.TestScript, _ bool, args []string) {
		tf(ts, false, []string{"show", "-json", "plan"})
		keep(ts, false, []string{args[0] + ".json"})
		ts.Check(os.Remove(ts.MkAbs("plan")))
	}
	features := map[string]bool{
		"tofu":      engine.Tofu,
		"forgets":   engine.AtLeast("1.7.0", "1.10.0"),
		"ephemeral": engine.AtLeast("1.10.0", "1.11.0"),
	}
	testscript.Run(t, testscript.Params{
		Dir:       filepath.Join(testdata, "scenarios"),
		Cmds:      map[string]func(*testscript.TestScript, bool, []string){"tf": tf, "keep": keep, "record": record},
		Condition: func(name string) (bool, error) { return features[name], nil },
		Setup: func(env *testscript.Env) error {
			env.Vars = append(env.Vars, "CHECKPOINT_DISABLE=1", "TF_CLI_CONFIG_FILE="+os.Getenv("TF_CLI_CONFIG_FILE"))
			env.Setenv("FAKE_DIR", testenv.NewCloud(t).Dir)
			return nil
		},
	})
}
