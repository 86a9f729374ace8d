// Package guard finds the applies that would harm what a sandbox did not create.
package guard

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/statefile"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/text/setting"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfaddr"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

// Deployed returns the sign that a root module is deployed somewhere, such as
// `it has a backend "s3" block`, or "" if there is none. The module must be the caller's, not a copy.
func Deployed(root *source.Module) string {
	if sign := Backend(root); sign != "" {
		return sign
	}
	dir := os.DirFS(root.Dir)
	for _, pattern := range []string{"*.tfstate", "terraform.tfstate.d/*/terraform.tfstate"} {
		names, _ := fs.Glob(dir, pattern) // the patterns are valid
		for _, name := range names {
			if sign := stateSign(dir, name); sign != "" {
				return sign
			}
		}
	}
	return ""
}

// Backend is [Deployed] for the signs in a module's configuration.
func Backend(root *source.Module) string {
	for _, settings := range root.OfType("terraform") {
		if backends := settings.OfType("backend"); len(backends) > 0 {
			return fmt.Sprintf("it has a backend %q block", strings.Join(backends[0].Labels, " "))
		}
		for _, kind := range []string{"cloud", "state_store"} {
			if len(settings.OfType(kind)) > 0 {
				return "it has a " + kind + " block"
			}
		}
	}
	return ""
}

// Listed returns a sign if dir is among the directories that the caller says are deployed.
func Listed(dir string, deployed []string) string {
	info, _ := os.Stat(dir) // nil is the same as no file
	for _, other := range deployed {
		if listed, err := os.Stat(other); err == nil && os.SameFile(info, listed) {
			return "it is the source of a deployment"
		}
	}
	return ""
}

func stateSign(dir fs.FS, name string) string {
	data, err := fs.ReadFile(dir, name)
	if err == nil && len(bytes.TrimSpace(data)) == 0 {
		return ""
	}
	switch state, err := statefile.Parse(data); {
	case err != nil: // as when it is encrypted
		return "its " + name + " cannot be read, and may hold objects"
	case len(state.Objects()) > 0:
		return "its " + name + " holds objects"
	}
	return ""
}

// RefuseDeployed returns the error for a module with the given sign of being deployed, or nil if there is no sign.
// Call is the module's address, or "" for the root.
func RefuseDeployed(call, sign string) error {
	if sign == "" {
		return nil
	}
	return refusal{cmp.Or(call, "the module"), sign, "Mock its providers"}
}

type refusal struct{ call, sign, remedy string }

func (r refusal) Error() string {
	return fmt.Sprintf("%s looks deployed (%s): a sandbox could overwrite its live objects and then destroy them. "+
		"%s, or give it names or an account of its own and use %s", r.call, r.sign, r.remedy, setting.AllowDeployed)
}

// ForProvisioner returns an error of [RefuseDeployed] as it applies to a block's provisioner, and any other as it is.
func ForProvisioner(err error, block string) error {
	if r, ok := errors.AsType[refusal](err); ok {
		r.remedy = "The provisioner of " + block + " would run for real, so only plan the module"
		return r
	}
	return err
}

// Writes reports whether c creates or changes an object.
func Writes(c *tfplan.Change) bool {
	return c.Address.Mode == tfaddr.Managed && c.Remains() && c.Action != tfplan.Move
}

// stateOnly names HashiCorp's providers whose objects exist only in the state.
var stateOnly = []string{"null", "random", "time", "tls"}

// IsStateOnly reports whether the objects of the provider at an address exist only in the state.
func IsStateOnly(provider string) bool {
	return path.Base(path.Dir(provider)) == "hashicorp" && slices.Contains(stateOnly, path.Base(provider))
}

// IsReal reports whether the provider at an address counts as real. Beside mocks, those
// whose objects exist only in the state do not, so that it is enough to mock the cloud's provider.
func IsReal(provider string, mocked []string) bool {
	return provider != source.BuiltInProvider && !slices.Contains(mocked, provider) && (!IsStateOnly(provider) || len(mocked) == 0)
}
