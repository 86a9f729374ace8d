package main

import (
	"log"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6/tf6server"
	"github.com/rogpeppe/go-internal/testscript"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
	"github.com/terraformrunner/terraform-runner/tfrunner/ccesim"
)

// standInProgram is the name under which the test binary is a provider.
const standInProgram = "terraform-provider-huaweicloud"

// serveStandIn serves the stand-in for huaweicloud/huaweicloud, on a cloud that has no cluster to find.
func serveStandIn() {
	provider := ccesim.Start().Providers()[0]
	if err := tf6server.Serve(provider.Source, provider.V6); err != nil {
		log.Fatal(err)
	}
}

// offerStandIn gives the script a filesystem mirror that has the stand-in, under both engines' registries.
func offerStandIn(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) != 0 {
		ts.Fatalf("usage: standin")
	}
	program, err := exec.LookPath(standInProgram)
	ts.Check(err)
	mirror, config := ts.MkAbs("mirror"), ts.MkAbs("mirror.tfrc")
	for _, registry := range []string{"registry.terraform.io", "registry.opentofu.org"} {
		dir := filepath.Join(mirror, registry, "huaweicloud", "huaweicloud", "1.80.0", testenv.Platform)
		ts.Check(os.MkdirAll(dir, 0o700))
		ts.Check(os.Link(program, filepath.Join(dir, filepath.Base(program))))
	}
	ts.Check(os.WriteFile(config, []byte(testenv.CLIConfig(mirror)), 0o600))
	ts.Setenv("TF_CLI_CONFIG_FILE", config)
}
