//go:build unix

package initcache

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/exec/engine"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
)

var fakeModule = files{"main.tf": testenv.RequireFake + `resource "fake_object" "a" { name = "a" }`}

func (m *machine) useFakeProvider() *testenv.Cloud {
	cloud := testenv.NewCloud(m)
	m.env["FAKE_DIR"] = cloud.Dir
	m.configure(testenv.CLIConfig(testenv.Mirror()))
	return cloud
}

func TestLocalModulesNeedNoProcessAndEndUpAsInitLeavesThem(t *testing.T) {
	m := newMachine(t)
	module := files{
		"main.tf": `
			module "a" { source = "./a/" }
			module "around" { source = "../root/a/../b" }
			module "linked" { source = "../link" }
			resource "terraform_data" "x" {}
			output "paths" { value = [module.a.path, module.around.path, module.linked.path] }`,
		"a/main.tf": `
			module "b" { source = "../b" }
			output "path" { value = module.b.path }`,
		"b/main.tf":       `output "path" { value = path.module }`,
		"../real/main.tf": `output "path" { value = path.module }`,
	}
	paths := func(plain bool) string {
		req := m.sandbox(files{"main.tf": ""})
		testenv.Write(t, req.Terraform.Dir, module)
		require.NoError(t, os.Symlink("real", filepath.Join(req.Terraform.Dir, "..", "link")))
		req.Tree, req.Plain = m.reload(req), plain
		assert.Empty(t, m.init(req).Providers)
		out, err := m.terraform(req, "apply", "-auto-approve")
		require.NoError(t, err)
		assert.FileExists(t, req.StatePath)
		return out[strings.LastIndex(out, "paths"):]
	}
	ours := paths(false)
	assert.Empty(t, m.runs())
	assert.Equal(t, paths(true), ours)
	assert.Contains(t, ours, `"../real"`)
}

func TestAHitRunsNothingAndServesAPlainTerraform(t *testing.T) {
	m := newMachine(t)
	cloud := m.useFakeProvider()
	first := m.provider(fakeModule)
	assert.Equal(t, []string{"init"}, m.runs())

	m.restart()
	req := m.sandbox(with(fakeModule, files{"more.tf": `output "x" { value = 1 }`}))
	assert.Equal(t, []Provider{first}, m.init(req).Providers)
	assert.Empty(t, m.runs())
	assert.DirExists(t, first.CacheDir)

	m.configure(testenv.CLIConfig(m.mirror)) // which is empty
	_, err := m.terraform(req, "apply", "-auto-approve")
	require.NoError(t, err)
	assert.Equal(t, []string{"a"}, cloud.Objects())

	// The next version of the module has no provider, but its state does.
	m.useFakeProvider()
	next := m.sandbox(files{"main.tf": ""})
	next.Terraform.Env["FAKE_DIR"] = cloud.Dir
	require.NoError(t, os.Rename(req.StatePath, next.StatePath))
	assert.Equal(t, []Provider{first}, m.init(next).Providers)
	_, err = m.terraform(next, "destroy", "-auto-approve")
	require.NoError(t, err)
	assert.Empty(t, cloud.Objects())
}

func TestPlainAlwaysRunsInit(t *testing.T) {
	m := newMachine(t)
	m.publish(anvil, "1.0.0", "one")
	cached := m.provider(requiring(anvil, ""))
	m.runs()

	req := m.sandbox(with(requiring(anvil, ""), requiring(rocket, "")))
	req.Plain, req.Served = true, []string{rocket}
	assert.Equal(t, []Provider{cached}, m.init(req).Providers)
	assert.Equal(t, []string{"init"}, m.runs())
}

func TestStandInsKeepTheRealProviderOut(t *testing.T) {
	for _, kind := range []string{"served", "unlinked", "unlinked plainly"} {
		t.Run(kind, func(t *testing.T) {
			m := newMachine(t)
			m.publish(anvil, "1.0.0", "one")
			req := m.sandbox(requiring(anvil, ""))
			req.Plain = kind == "unlinked plainly"
			if kind == "served" {
				req.Served = []string{anvil}
				assert.Empty(t, m.init(req).Providers)
				assert.Empty(t, m.runs())
			} else {
				req.Unlinked = unlinking(anvil)
				assert.Equal(t, "one", m.read(m.init(req).Providers[0].Binary))
			}
			m.init(req) // again, over its own lock file

			_, err := m.terraform(req, "init")
			require.Error(t, err)
			_, err = m.terraform(req, "destroy", "-auto-approve")
			require.ErrorContains(t, err, "0.0.0-stand-in")
			assert.NoDirExists(t, installDir(req.Terraform.Dir, anvil, "1.0.0"))
		})
	}
}

func TestADevelopmentOverrideIsLeftToTerraform(t *testing.T) {
	m := newMachine(t)
	build := testenv.Files(t, nil)
	built, err := findExecutable(unpackedDir(testenv.Mirror(), testenv.Fake6, testenv.FakeVersion), testenv.Fake6)
	require.NoError(t, err)
	require.NoError(t, os.Symlink(built, filepath.Join(build, filepath.Base(built))))
	m.env["FAKE_DIR"] = t.TempDir()
	m.configure(fmt.Sprintf("provider_installation {\n dev_overrides {\n %q = %q\n }\n filesystem_mirror { path = %q }\n}\n", testenv.Fake6, build, m.mirror))

	req := m.sandbox(fakeModule)
	assert.Empty(t, m.init(req).Providers)
	out, err := m.terraform(req, "plan")
	require.NoError(t, err)
	assert.Contains(t, out, "1 to add")

	req.Unlinked = unlinking(testenv.Fake6)
	_, err = m.try(req)
	require.ErrorContains(t, err, "cannot be mocked or served while dev_overrides")
}

func TestFailuresAreTerraformsOwn(t *testing.T) {
	for name, c := range map[string]struct {
		module files
		want   string
	}{
		"no such version": {requiring(anvil, "2.0.0"), "no available releases match"},
		"bad source":      {files{"main.tf": "terraform {\n required_providers {\n a = { source = \"a/b/c/d\" }\n }\n}"}, "Invalid provider source"},
		"torn lock file":  {with(requiring(anvil, ""), files{lockName: `provider "`}), "provider lock"},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMachine(t)
			m.publish(anvil, "1.0.0", "one")
			_, err := m.try(m.sandbox(c.module))
			var failed *engine.Error
			require.ErrorAs(t, err, &failed)
			assert.Equal(t, "init", failed.Command)
			assert.Contains(t, strings.Join(strings.Fields(fmt.Sprint(failed, failed.Diagnostics)), " "), c.want)
		})
	}
}

func TestWaitingForAnotherInitCanBeCancelled(t *testing.T) {
	m := newMachine(t)
	unlock, err := m.cache.exclude(t.Context(), anvil)
	require.NoError(t, err)
	defer unlock()
	ctx, cancel := context.WithTimeout(t.Context(), 10*lockRetry)
	defer cancel()
	_, err = m.cache.init(ctx, m.sandbox(requiring(anvil, "")))
	require.ErrorIs(t, err, context.DeadlineExceeded)
}

func TestRequiredAgreesWithInit(t *testing.T) {
	m := newMachine(t)
	module := with(requiring(anvil, ">= 1"), files{
		"main.tf": `
			resource "implied_thing" "a" {}
			resource "other_thing" "b" { provider = named.west }
			resource "other_thing" "c" { provider = anvil }
			data "terraform_remote_state" "d" {}
			provider "named" { alias = "west" }
			provider "unused" { version = "~> 1.0" }
			check "e" {
			  data "checked_thing" "e" {}
			  assert {
			    condition     = data.checked_thing.e.ok
			    error_message = "No."
			  }
			}
			module "child" { source = "./child" }`,
		"child/main.tf.json": `{"terraform": {"required_providers": {"x": {"source": "TFRUNNER.test/Acme/anvil", "version": "< 2"}}},
			"resource": {"other_thing": {"a": {"provider": "injson"}}}}`,
	})
	req := m.sandbox(module)
	required, err := Required(req.Tree, req.Terraform.Tofu)
	require.NoError(t, err)
	assert.Len(t, required, 6)
	assert.Equal(t, []string{"< 2", ">= 1"}, required[anvil])
	for address := range required {
		m.publish(address, "1.0.0", address)
	}

	m.init(req)
	ours := m.read(req.Terraform.Dir, lockName)
	plain := m.sandbox(module)
	plain.Plain = true
	m.init(plain)
	assert.Equal(t, m.read(plain.Terraform.Dir, lockName), ours)
}

func unlinking(address string) func(*source.Tree, []string) ([]string, error) {
	return func(*source.Tree, []string) ([]string, error) { return []string{address}, nil }
}
