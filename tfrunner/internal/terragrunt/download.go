package terragrunt

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/exec/engine"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
)

// download has the engine fetch a remote source under top, as the module of a call, and returns that module's directory.
func (u *Unit) download(ctx context.Context, top string) (string, error) {
	binary, err := u.find(ctx, u.Binary)
	if err != nil {
		return "", err
	}
	caller, err := json.Marshal(map[string]any{"module": map[string]any{"unit": moduleCall(u.remoteSource())}})
	if err == nil {
		err = os.WriteFile(filepath.Join(top, "main.tf.json"), caller, 0o600)
	}
	if err != nil {
		return "", err
	}
	tf := engine.Terraform{Binary: binary.Path, Version: binary.Version, Tofu: binary.OpenTofu, Dir: top, Env: u.options.environment()}
	tf.Env["TF_DATA_DIR"] = "source"
	_, fault := tf.Capture(ctx, "get", "-no-color")
	if ctx.Err() != nil {
		return "", engine.ContextError(ctx)
	}

	// Once it has the module, the engine judges the call, which has no arguments. Terraform 1.15 then does not list it.
	modules := filepath.Join(top, "source", "modules")
	installed, err := source.ReadManifest(modules)
	for _, m := range installed {
		if m.Key == "unit" {
			return filepath.Join(top, m.Dir), nil
		}
	}
	dir := filepath.Join(modules, "unit", subdirectory(u.config.Terraform.Source))
	if fault != nil && strings.Contains(fault.Error(), "Missing required argument") && exists(dir) {
		return dir, nil
	}
	return "", cmp.Or(fault, err, errors.New("the engine did not download it"))
}

// remoteSource returns the source, with the path of a Git repository on this machine made absolute, as the engine needs it.
func (u *Unit) remoteSource() string {
	if path, found := strings.CutPrefix(u.config.Terraform.Source, "git::."); found {
		return "git::file://" + filepath.ToSlash(u.Dir) + "/." + path
	}
	return u.config.Terraform.Source
}

// subdirectory returns what follows the double slash in the path of a remote source.
func subdirectory(from string) string {
	from, _, _ = strings.Cut(from, "?")
	if _, rest, hasScheme := strings.Cut(from, "://"); hasScheme {
		from = rest
	}
	_, within, _ := strings.Cut(from, "//")
	return within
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
