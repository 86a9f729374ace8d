package initcache

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"

	hcl1 "github.com/hashicorp/hcl"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/exec/engine"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sys/fspath"
)

const reattachVar = "TF_REATTACH_PROVIDERS"

// A cliConfig is what Terraform's CLI configuration and environment say about installing.
type cliConfig struct {
	digest   string   // of the files' text
	mirrors  []string // directories that may hold packages, as written
	network  bool     // packages may come from elsewhere too
	supplied []string // addresses of the providers that Terraform is handed, and does not install
}

// A cliFile is one file of CLI configuration, which is written in HCL 1 or JSON.
type cliFile struct {
	Installation []map[string][]map[string]any `hcl:"provider_installation"`
}

// readCLIConfig leaves the faults of the configuration for Terraform to report.
func readCLIConfig(tf engine.Terraform) cliConfig {
	var c cliConfig
	var texts []string
	explicit := false
	for _, path := range cliConfigFiles(tf) {
		text, _ := os.ReadFile(path)
		if len(text) == 0 {
			continue
		}
		texts = append(texts, string(text))
		var file cliFile
		if err := hcl1.Unmarshal(text, &file); err != nil {
			c.network = true
		}
		for _, methods := range file.Installation {
			explicit = true
			c.addMethods(methods, tf.Tofu)
		}
	}
	c.digest = digest(texts)
	if !explicit {
		c.mirrors, c.network = impliedMirrors(tf), true
	}

	var reattached map[string]json.RawMessage
	_ = json.Unmarshal([]byte(tf.Env[reattachVar]), &reattached)
	for source := range reattached {
		c.addSupplied(source, tf.Tofu)
	}
	return c
}

func (c *cliConfig) addMethods(methods map[string][]map[string]any, tofu bool) {
	for method, blocks := range methods {
		for _, settings := range blocks {
			switch method {
			case "filesystem_mirror":
				path, _ := settings["path"].(string)
				c.mirrors = append(c.mirrors, path)
			case "dev_overrides":
				for source := range settings {
					c.addSupplied(source, tofu)
				}
			default:
				c.network = true
			}
		}
	}
}

func (c *cliConfig) addSupplied(text string, tofu bool) {
	if address, err := source.ProviderAddress(text, tofu); err == nil {
		c.supplied = append(c.supplied, address)
	}
}

// cliConfigFiles lists the places that Terraform reads, on any system. Not all of them exist.
func cliConfigFiles(tf engine.Terraform) []string {
	if named := cmp.Or(tf.Env["TF_CLI_CONFIG_FILE"], tf.Env["TERRAFORM_CONFIG"]); named != "" {
		return []string{fspath.From(tf.Dir, named)}
	}
	mains := []string{under(tf, "HOME", ".terraformrc"), under(tf, "APPDATA", "terraform.rc")}
	dirs := []string{under(tf, "HOME", ".terraform.d"), under(tf, "APPDATA", "terraform.d")}
	if tf.Tofu {
		mains = append([]string{under(tf, "HOME", ".tofurc"), under(tf, "APPDATA", "tofu.rc")}, mains...)
		mains = append(mains, under(tf, "XDG_CONFIG_HOME", "opentofu/tofurc"))
		dirs = append(dirs, under(tf, "XDG_CONFIG_HOME", "opentofu"))
	}

	var files []string
	for _, path := range mains {
		if _, err := os.Stat(path); err == nil {
			files = append(files, path)
			break
		}
	}
	for _, dir := range dirs {
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			if strings.HasSuffix(strings.TrimSuffix(entry.Name(), ".json"), ".tfrc") {
				files = append(files, filepath.Join(dir, entry.Name()))
			}
		}
	}
	return files
}

// impliedMirrors lists the directories that Terraform searches, on any system, when it is told of none.
func impliedMirrors(tf engine.Terraform) []string {
	mirrors := []string{
		"terraform.d/plugins",
		under(tf, "HOME", ".terraform.d/plugins"),
		under(tf, "HOME", "Library/Application Support/io.terraform/plugins"),
		"/Library/Application Support/io.terraform/plugins",
		under(tf, "APPDATA", "terraform.d/plugins"),
		under(tf, "APPDATA", "HashiCorp/Terraform/plugins"),
		under(tf, "XDG_DATA_HOME", "opentofu/plugins"),
	}
	shared := filepath.SplitList(cmp.Or(tf.Env["XDG_DATA_DIRS"], "/usr/local/share:/usr/share"))
	for _, dir := range append(shared, cmp.Or(tf.Env["XDG_DATA_HOME"], under(tf, "HOME", ".local/share"))) {
		mirrors = append(mirrors, filepath.Join(dir, "terraform", "plugins"))
	}
	return mirrors
}

// under returns a path below the directory that an environment variable names, or "" if that is unset.
func under(tf engine.Terraform, variable, path string) string {
	if tf.Env[variable] == "" {
		return ""
	}
	return filepath.Join(tf.Env[variable], path)
}

// offerings returns a text that changes when any mirror's packages of a provider do.
func (c cliConfig) offerings(dir, address string) string {
	var stamps []string
	for _, mirror := range c.mirrors {
		releases := filepath.Join(fspath.From(dir, mirror), filepath.FromSlash(address))
		entries, _ := os.ReadDir(releases)
		for _, entry := range entries {
			if info, err := os.Stat(filepath.Join(releases, entry.Name())); err == nil && !info.IsDir() {
				stamps = append(stamps, digest(mirror, entry.Name(), info.Size(), info.ModTime().UnixNano()))
			} else {
				stamps = append(stamps, digest(mirror, entry.Name(), stamp(filepath.Join(releases, entry.Name(), platform))))
			}
		}
	}
	return digest(stamps)
}

// reattachNowhere returns a value of TF_REATTACH_PROVIDERS that makes init pass over the given providers.
func reattachNowhere(addresses []string) string {
	var entries []string
	for _, address := range addresses {
		entries = append(entries, `"`+address+`":{"Protocol":"grpc","ProtocolVersion":6,"Pid":1,"Test":true,"Addr":{"Network":"unix","String":"nowhere"}}`)
	}
	if entries == nil {
		return ""
	}
	return "{" + strings.Join(entries, ",") + "}"
}
