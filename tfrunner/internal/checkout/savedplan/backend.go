package savedplan

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
)

// A Location says where a checkout keeps its state.
type Location struct {
	backend      backend
	workspace    string
	fingerprints []string
}

// Locate returns the location of a root module's state, once init has recorded its backend in dataDir.
func Locate(root *source.Module, dataDir, workspace string, env map[string]string) (Location, error) {
	var record struct{ Backend backend }
	data, err := os.ReadFile(filepath.Join(dataDir, "terraform.tfstate"))
	if err == nil {
		err = json.Unmarshal(data, &record)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) { // there is no record without a backend block
		return Location{}, fmt.Errorf("read the backend's settings: %w", err)
	}
	b := record.Backend
	b.Type = cmp.Or(b.Type, "local")
	return Location{backend: b, workspace: workspace, fingerprints: b.fingerprints(root, env)}, nil
}

// A backend is the type of a backend block, and its settings.
type backend struct {
	Type     string         `json:"type"`
	Settings map[string]any `json:"config"`
}

var (
	// accessSetting matches the settings that say how to reach a state, not where it is. Two jobs may differ in them.
	accessSetting = regexp.MustCompile(`secret_(key|id)|passw|token|credentials|(access|api|private|encryption|customer|client)_key|client_|cert|` +
		`role|profile|user|impersonate|oidc|^use_|^skip_|retr|http_auth|^headers$|^exec$|^config_paths?$|^shared_`)
	// userInURL matches the user and the password in a URL or a connection string.
	userInURL = regexp.MustCompile(`(://)[^/\s]*@|\b(?:user|password)=(?:'[^']*'|[^&\s]*)[&\s]?`)
)

// differences returns the names of the settings by which two backends of one type lead to different states.
func (b backend) differences(other backend) []string {
	location := func(value any) any {
		if text, ok := value.(string); ok {
			return withoutUser(text)
		}
		return value
	}
	names := slices.AppendSeq(slices.Collect(maps.Keys(b.Settings)), maps.Keys(other.Settings))
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool {
		return accessSetting.MatchString(name) || reflect.DeepEqual(location(b.Settings[name]), location(other.Settings[name]))
	})
}

func withoutUser(address string) string { return userInURL.ReplaceAllString(address, "$1") }

// locatingVariables lists, for each type of backend, the environment variables that can stand in for a setting that locates the state.
var locatingVariables = map[string][]string{
	"pg":         {"PG_CONN_STR", "PG_SCHEMA_NAME", "PG_TABLE_NAME", "PGHOST", "PGPORT", "PGDATABASE"},
	"http":       {"TF_HTTP_ADDRESS"},
	"consul":     {"CONSUL_HTTP_ADDR"},
	"s3":         {"AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3", "AWS_S3_ENDPOINT"},
	"kubernetes": {"KUBE_HOST", "KUBE_CTX", "KUBE_NAMESPACE"},
	"cloud":      {"TF_CLOUD_HOSTNAME", "TF_CLOUD_ORGANIZATION"},
}

// fingerprints digests what locates the state and is not in the backend's settings, so is not in a plan.
// Two checkouts have the same state if they share a fingerprint.
func (b backend) fingerprints(root *source.Module, env map[string]string) []string {
	var environment []string
	for _, name := range locatingVariables[b.Type] {
		environment = append(environment, withoutUser(env[name]))
	}
	places := []string{strings.Join(environment, "\n")}
	if path, _ := b.Settings["path"].(string); b.Type == "local" && !filepath.IsAbs(path) {
		places = []string{root.Dir, portableName(root)}
	}
	for i, place := range places {
		places[i] = fmt.Sprintf("%.8x", sha256.Sum256([]byte(place)))
	}
	return places
}

// portableName tells the module's directory from others, and is the same in a copy of the checkout:
// its path in the repository, or else the text of its files.
func portableName(root *source.Module) string {
	for dir := root.Dir; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, ".git")); err == nil {
			return filepath.ToSlash(strings.TrimPrefix(root.Dir, dir))
		}
	}
	var text strings.Builder
	for _, file := range root.Files {
		text.Write(file.Bytes)
	}
	return text.String()
}
