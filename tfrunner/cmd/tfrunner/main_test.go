package main

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
)

func TestMain(m *testing.M) {
	testscript.Main(isolated{m}, map[string]func(){"tfrunner": main, standInProgram: serveStandIn})
}

type isolated struct{ *testing.M }

func (m isolated) Run() int { return testenv.Main(m.M) }

// TestScript runs the scenarios in testdata/script. Beside testscript's own commands they have
//
//	status N PROGRAM ARGS...   like exec, but the program must exit with status N
//	await FILE                 waits until the file exists
//	standin                    makes the stand-in the only provider that can be installed
func TestScript(t *testing.T) {
	t.Parallel()
	engine := testenv.Engine(t)
	mirror := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(mirror.Close)
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata/script",
		RequireExplicitExec: true,
		UpdateScripts:       os.Getenv("TFRUNNER_TEST_UPDATE") == "1",
		Cmds:                map[string]func(*testscript.TestScript, bool, []string){"status": status, "await": await, "standin": offerStandIn},
		Setup:               func(env *testscript.Env) error { return setup(env, engine.Path, mirror.URL) },
		Condition: func(name string) (bool, error) {
			holds, known := map[string]bool{
				"ephemeral": engine.AtLeast("1.10", "1.11"), "suites": engine.AtLeast("1.6", "1.6"),
				"terragrunt": testenv.TerragruntDir() != "", "mock-source": engine.AtLeast("1.7", ""),
			}[name]
			if !known {
				return false, fmt.Errorf("unknown condition %q", name)
			}
			return holds, nil
		},
	})
}

// setup gives a script the engine as $TFRUNNER_BINARY, a home of its own, an empty release mirror,
// an empty cloud in $WORK/cloud for the test provider, recorded plans in $SHOP and $PLANS, and the bundled module in $BUNDLED.
func setup(env *testscript.Env, binary, mirror string) error {
	for _, name := range []string{"TF_CLI_CONFIG_FILE", "CHECKPOINT_DISABLE"} {
		env.Setenv(name, os.Getenv(name))
	}
	tfrunner, err := filepath.Abs("../..")
	env.Setenv("SHOP", filepath.Join(tfrunner, "report", "testdata", "shop"))
	env.Setenv("PLANS", filepath.Join(tfrunner, "tfplan", "testdata", "terraform-1.15.5"))
	env.Setenv("BUNDLED", filepath.Join(tfrunner, "..", "modules", "addon-autoscaler"))
	if dir := testenv.TerragruntDir(); dir != "" {
		env.Setenv("PATH", env.Getenv("PATH")+string(filepath.ListSeparator)+dir)
	}
	env.Setenv("TFRUNNER_BINARY", binary)
	env.Setenv("TFRUNNER_HOME", filepath.Join(env.WorkDir, "home"))
	env.Setenv("TFRUNNER_MIRROR", mirror)
	env.Setenv("FAKE_DIR", filepath.Join(env.WorkDir, "cloud"))
	return errors.Join(err, os.Mkdir(env.Getenv("FAKE_DIR"), 0o700))
}

func await(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) != 1 {
		ts.Fatalf("usage: await FILE")
	}
	for deadline := time.Now().Add(2 * time.Minute); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if _, err := os.Stat(ts.MkAbs(args[0])); err == nil {
			return
		}
	}
	ts.Fatalf("%s did not appear", args[0])
}

func status(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) < 2 {
		ts.Fatalf("usage: status N PROGRAM ARGS...")
	}
	got := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := err.(interface{ ExitCode() int }); ok {
		got = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(got) != args[0] {
		ts.Fatalf("exit status %d, want %s", got, args[0])
	}
}
