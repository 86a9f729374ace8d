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
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/statefile"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sys/git"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/text/setting"
)

// An Origin says where a state is kept, and which it is. An encrypted plan holds one, so its form must stay readable.
type Origin struct {
	Backend      backend  `json:"backend"`
	Workspace    string   `json:"workspace"`
	Fingerprints []string `json:"fingerprints"` // nil if the plan records none
	Lineage      string   `json:"lineage"`      // "" until the state is first written
}

// ErrForeign means that a plan was made for another state. Terraform would apply it
// on the backend that the plan names, in whichever workspace is current.
var ErrForeign = errors.New("it was not made from the state in this backend")

// CheckBackend fails if a plan's origin is in another workspace or backend than here.
func (o Origin) CheckBackend(here Origin) error {
	switch differences := o.Backend.differences(here.Backend); {
	case o.Backend.Type == "": // it does not say
	case o.Workspace != here.Workspace:
		return fmt.Errorf("it is a plan for workspace %q, but this runner is in %q; set %s", o.Workspace, here.Workspace, setting.Workspace)
	case o.Backend.Type != here.Backend.Type:
		return fmt.Errorf("%w, which is %s, not %s", ErrForeign, here.Backend.Type, o.Backend.Type)
	case len(differences) > 0:
		return fmt.Errorf("%w, which has another %s", ErrForeign, strings.Join(differences, " and "))
	}
	return nil
}

// CheckState fails unless a plan's origin is an earlier or the same version of now, the state that is kept here.
// It compares lineages, and where there is none the fingerprints decide.
func (o Origin) CheckState(here Origin, now statefile.State) error {
	isHere := func(fingerprint string) bool { return slices.Contains(here.Fingerprints, fingerprint) }
	switch {
	case o.Lineage == "" && now.Lineage != "" && len(now.Objects()) > 0:
		return fmt.Errorf("%w, but when there was none; it may have been applied already", ErrForeign)
	case o.Lineage != "" && o.Lineage != now.Lineage:
		return ErrForeign
	case o.Lineage != "" || o.Fingerprints == nil || slices.ContainsFunc(o.Fingerprints, isHere):
		return nil
	case here.Backend.Type == "local":
		return fmt.Errorf("%w, but in another directory", ErrForeign)
	}
	return fmt.Errorf("%w, but with another value of %s", ErrForeign, strings.Join(locatingVariables[here.Backend.Type], " or "))
}

// Locate returns the origin of a root module's plans, but for the lineage, once init has recorded its backend in dataDir.
func Locate(root *source.Module, dataDir, workspace string, env map[string]string) (Origin, error) {
	var record struct{ Backend backend }
	data, err := os.ReadFile(filepath.Join(dataDir, "terraform.tfstate"))
	if err == nil {
		err = json.Unmarshal(data, &record)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) { // there is no record without a backend block
		return Origin{}, fmt.Errorf("read the backend's settings: %w", err)
	}
	b := record.Backend
	b.Type = cmp.Or(b.Type, "local")
	for name, value := range b.Settings { // so that no credential goes into a plan's note
		if text, isText := value.(string); accessSetting.MatchString(name) {
			delete(b.Settings, name)
		} else if isText {
			b.Settings[name] = withoutUser(text)
		}
	}
	return Origin{Backend: b, Workspace: workspace, Fingerprints: b.fingerprints(root, env)}, nil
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
	if top := git.Top(root.Dir); top != "" {
		return filepath.ToSlash(strings.TrimPrefix(root.Dir, top))
	}
	var text strings.Builder
	for _, file := range root.Files {
		text.Write(file.Bytes)
	}
	return text.String()
}
