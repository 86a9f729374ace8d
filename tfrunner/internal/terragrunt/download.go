package terragrunt

import (
	"context"
	"encoding/json"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/engine"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/source"
)

// download has the engine fetch a remote source under top, as the module of a call, and returns that module's directory.
func (u *Unit) download(ctx context.Context, top string) (string, error) {
	binary, err := u.find(ctx, u.Binary)
	if err != nil {
		return "", err
	}
	caller, err := json.Marshal(map[string]any{"module": map[string]any{"unit": moduleCall(u.config.Terraform.Source)}})
	if err == nil {
		err = os.WriteFile(filepath.Join(top, "main.tf.json"), caller, 0o600)
	}
	if err != nil {
		return "", err
	}
	tf := engine.Terraform{Binary: binary.Path, Version: binary.Version, Tofu: binary.OpenTofu, Dir: top, Env: u.environment()}
	tf.Env["TF_DATA_DIR"] = "source"
	_, fault := tf.Capture(ctx, "get", "-no-color")

	// The module may be whole even so: without the unit's files, it need not be valid.

	installed, err := source.ReadManifest(filepath.Join(top, "source", "modules"))
	for _, m := range installed {
		if m.Key == "unit" && ctx.Err() == nil {
			return filepath.Join(top, m.Dir), nil
		}
	}
	return "", errors.Join(fault, err, errors.New("the engine did not download it"))
}

// moduleCall returns the arguments of a module block for a source. Only a registry's is spelled otherwise:
// tfr://HOST/NAMESPACE/NAME/PROVIDER?version=VERSION, where HOST may be empty.
func moduleCall(from string) map[string]string {
	address, err := url.Parse(from)
	if err != nil || address.Scheme != "tfr" {
		return map[string]string{"source": from}
	}
	call := map[string]string{"source": strings.TrimPrefix(address.Host+address.Path, "/")}
	if version := address.Query().Get("version"); version != "" {
		call["version"] = version
	}
	return call
}
