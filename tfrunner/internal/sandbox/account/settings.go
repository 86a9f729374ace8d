package account

import (
	"cmp"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/eval"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
)

// A kind says where a provider looks for its account.
type kind struct {
	prefixes []string          // of environment variables
	files    []string          // that it reads unless told otherwise
	away     map[string]string // variables that keep its tools from those files, and from the machine's own identity
	unlisted bool              // nothing is known of it, so any credential in the environment may be its
}

var (
	aws = kind{
		prefixes: []string{"AWS_"}, files: []string{"~/.aws/credentials", "~/.aws/config"},
		away: map[string]string{
			"AWS_SHARED_CREDENTIALS_FILE": os.DevNull, "AWS_CONFIG_FILE": os.DevNull, "BOTO_CONFIG": os.DevNull, "AWS_EC2_METADATA_DISABLED": "true",
		},
	}
	azure  = kind{prefixes: []string{"ARM_", "AZURE_"}, files: []string{"~/.azure/azureProfile.json"}, away: nowhere("AZURE_CONFIG_DIR")}
	google = kind{
		prefixes: []string{"GOOGLE_", "GCLOUD_", "CLOUDSDK_"}, files: []string{"~/.config/gcloud/application_default_credentials.json"},
		away: map[string]string{"GOOGLE_APPLICATION_CREDENTIALS": os.DevNull, "CLOUDSDK_CONFIG": os.DevNull, "CLOUDSDK_CORE_CHECK_GCE_METADATA": "false"},
	}
	kubernetes = kind{prefixes: []string{"KUBE", "HELM_"}, files: []string{"~/.kube/config"}, away: nowhere("KUBECONFIG")}
)

// kinds is keyed by the last part of a provider's address.
var kinds = map[string]kind{
	"aws": aws, "awscc": aws,
	"azurerm": azure, "azuread": azure, "azapi": azure,
	"google": google, "google-beta": google,
	"kubernetes": kubernetes, "kubectl": kubernetes, "helm": kubernetes,
	"databricks":  {prefixes: []string{"DATABRICKS_", "ARM_"}, files: []string{"~/.databrickscfg"}, away: nowhere("DATABRICKS_CONFIG_FILE")},
	"huaweicloud": {prefixes: []string{"HW_", "HUAWEICLOUD_", "OS_"}, files: []string{"~/.hcloud/config.json"}},
	"oci":         {prefixes: []string{"OCI_"}, files: []string{"~/.oci/config"}, away: nowhere("OCI_CLI_CONFIG_FILE")},
	"openstack":   {prefixes: []string{"OS_"}, files: []string{"~/.config/openstack/clouds.yaml"}, away: nowhere("OS_CLIENT_CONFIG_FILE")},
	"postgresql":  {prefixes: []string{"PG"}, files: []string{"~/.pgpass"}, away: nowhere("PGPASSFILE")},
	"vault":       {prefixes: []string{"VAULT_"}, files: []string{"~/.vault-token"}, away: map[string]string{"VAULT_TOKEN": "mocked"}},
	"archive":     {}, "external": {}, "http": {}, "local": {}, "null": {}, "random": {}, "time": {}, "tls": {},
}

func nowhere(variable string) map[string]string { return map[string]string{variable: os.DevNull} }

func kindOf(provider string) kind {
	name := path.Base(provider)
	if k, ok := kinds[name]; ok {
		return k
	}
	return kind{prefixes: []string{strings.ToUpper(strings.ReplaceAll(name, "-", "_")) + "_"}, unlisted: true}
}

// hasAccount reports whether a provider's objects may be in one of several places, as those of random or local are not.
func hasAccount(provider string) bool { return kindOf(provider).prefixes != nil }

var (
	credential = regexp.MustCompile(`(?i)SECRET|PASSW|TOKEN|KEY|CREDENTIAL|CERT|CLIENT_ID|USER(_?NAME)?$`)
	chooser    = regexp.MustCompile(`(?i)PROFILE|ROLE_ARN|ACCOUNT|CONFIG(_PATHS?|_FILES?|_DIR)?$`)
	place      = regexp.MustCompile(`(?i)REGION|ZONE|ENDPOINT|PROJECT|SUBSCRIPTION|TENANT|DOMAIN|ORG|OWNER|NAMESPACE|ENVIRONMENT|` +
		`_URL|_ADDR|HOST|PORT$|DATABASE|_CLOUD$|_CTX|CONTEXT`)
	// strayCredential matches a credential under any provider's name, and foreign what is plainly not a provider's.
	strayCredential = regexp.MustCompile(`(TOKEN|SECRET|PASSWORD|(ACCESS|API|APP|SECRET)_?KEY(_ID)?)$`)
	foreign         = []string{"TF_", "TFRUNNER_", "ACTIONS_", "CI_", "GITHUB_", "AWS_", "ARM_", "GOOGLE_"}
)

func isCredential(name string) bool { return credential.MatchString(name) }

func matters(name string) bool {
	return isCredential(name) || chooser.MatchString(name) || place.MatchString(name)
}

func hasAnyPrefix(name string, prefixes []string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

// settings returns, by name, all that may choose a provider's account.
func (s Setup) settings(provider string) map[string]string {
	k := kindOf(provider)
	settings := s.files(k)
	for name, value := range s.Env {
		own := hasAnyPrefix(name, k.prefixes) && matters(name)
		stray := k.unlisted && strayCredential.MatchString(name) && !hasAnyPrefix(name, foreign)
		if value != "" && (own || stray) {
			settings[name] = s.withContent(value)
		}
	}
	if s.Module != nil {
		s.addArguments(settings, provider)
	}
	return settings
}

// files returns the content of the provider's usual files, where they exist.
func (s Setup) files(k kind) map[string]string {
	files := map[string]string{}
	for _, name := range k.files {
		if content := s.read(name); content != "" {
			files[name] = content
		}
	}
	return files
}

// withContent adds to a value the content of the files that it names, as KUBECONFIG names several.
func (s Setup) withContent(value string) string {
	for _, name := range filepath.SplitList(value) {
		value += "\x00" + s.read(name)
	}
	return value
}

// read returns a file's content, or "". A relative path lies in the sandbox's copy.
func (s Setup) read(name string) string {
	name = eval.ExpandHome(name, cmp.Or(s.Env["HOME"], s.Env["USERPROFILE"]))
	if !filepath.IsAbs(name) && s.Module != nil {
		name = filepath.Join(s.Module.Dir, name)
	}
	if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() || s.Generated != nil && s.Generated(name) {
		return ""
	}
	data, _ := source.ReadFile(name) // what cannot be read chooses no account
	return string(data)
}

// addArguments adds the arguments of the provider's blocks, as far as they are known before Terraform runs.
func (s Setup) addArguments(settings map[string]string, provider string) {
	for scope := range s.Module.Scopes() {
		if !isLocal(scope) {
			continue // a resumed sandbox is checked before its other modules are installed
		}
		for _, block := range scope.OfType("provider") {
			local := block.Labels[0]
			declared, _ := scope.Providers(false)                          // Terraform reports a bad source
			if path.Base(declared[local].Address) != path.Base(provider) { // the registry differs by engine
				continue
			}
			label := strings.Trim(strings.Join([]string{scope.Key, local, block.Literal("alias")}, "."), ".")
			walkArguments(scope, block, nil, func(names []string, value string) {
				if name := settingName(names); name != "" {
					settings[name+" of provider "+label] += s.withContent(value) + "\x00"
				}
			})
		}
	}
}

// walkArguments visits each known string in a block, in a fixed order, with the names of the blocks, arguments and members around it.
func walkArguments(scope *eval.Scope, block *source.Block, outer []string, visit func(names []string, value string)) {
	for _, argument := range slices.Sorted(maps.Keys(block.Attrs)) {
		value := scope.Value(block.Attrs[argument].Expr)
		for steps, v := range cty.DeepValues(value) {
			if v.Type() != cty.String || !v.IsKnown() || v.IsNull() {
				continue
			}
			names := slices.Concat(outer, []string{argument})
			for _, step := range steps {
				if member, ok := step.(cty.GetAttrStep); ok {
					names = append(names, member.Name)
				}
			}
			visit(names, v.AsString())
		}
	}
	for _, nested := range block.Blocks {
		walkArguments(scope, nested, slices.Concat(outer, []string{nested.Type}, nested.Labels), visit)
	}
}

// settingName returns the first of the names around a value that may choose the account, or "".
// A region is left out: a module may change it, and the journal follows each object to the region that it is in.
func settingName(names []string) string {
	for _, name := range names {
		switch {
		case name == "region", strings.HasSuffix(name, "tags"), strings.HasSuffix(name, "labels"):
			return ""
		case matters(name):
			return name
		}
	}
	return ""
}

func isLocal(scope *eval.Scope) bool {
	return scope.Parent == nil || source.IsLocal(scope.Call.Literal("source")) && isLocal(scope.Parent)
}
