package tfrunner

import (
	"archive/zip"
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/binary"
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

	ctyjson "github.com/zclconf/go-cty/cty/json"
	"github.com/zclconf/go-cty/cty/msgpack"
	"google.golang.org/protobuf/encoding/protowire"
)

// A backend is where a state is kept: the type of a backend block, and its settings.
type backend struct {
	Type     string         `json:"type"`
	Settings map[string]any `json:"config"`
}

// backend returns the backend as init recorded it.
func (c *checkout) backend() (backend, error) {
	var record struct{ Backend backend }
	data, err := os.ReadFile(filepath.Join(c.dataDir(), "terraform.tfstate"))
	if err == nil {
		err = json.Unmarshal(data, &record)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) { // there is no record without a backend block
		return backend{}, fmt.Errorf("read the backend's settings: %w", err)
	}
	record.Backend.Type = cmp.Or(record.Backend.Type, "local")
	return record.Backend, nil
}

// plannedBackend returns the backend and the workspace that a saved plan was made on. Each is empty if it does not say.
func plannedBackend(planFile fs.FS) (b backend, workspace string, err error) {
	const (
		planBackend                                  = 13 // the fields of Terraform's messages
		backendType, backendConfig, backendWorkspace = 1, 2, 3
		valueMsgpack                                 = 1
	)
	plan, _ := fs.ReadFile(planFile, "tfplan") // Terraform reports a file without one
	message := field(plan, planBackend)
	b.Type, workspace = string(field(message, backendType)), string(field(message, backendWorkspace))
	packed := field(field(message, backendConfig), valueMsgpack)
	if packed == nil {
		return b, workspace, nil
	}
	typ, err := msgpack.ImpliedType(packed)
	if err != nil {
		return b, workspace, err
	}
	settings, err := msgpack.Unmarshal(packed, typ)
	if err != nil {
		return b, workspace, err
	}
	text, err := ctyjson.SimpleJSONValue{Value: settings}.MarshalJSON()
	return b, workspace, cmp.Or(err, json.Unmarshal(text, &b.Settings))
}

// field returns the bytes of one field of a protobuf message, or nil.
func field(message []byte, want protowire.Number) []byte {
	for len(message) > 0 {
		number, kind, size := protowire.ConsumeField(message)
		if size < 0 {
			break
		}
		if number == want && kind == protowire.BytesType {
			value, _ := protowire.ConsumeBytes(message[protowire.SizeTag(number):])
			return value
		}
		message = message[size:]
	}
	return nil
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
func (c *checkout) fingerprints(b backend) []string {
	var environment []string
	for _, name := range locatingVariables[b.Type] {
		environment = append(environment, withoutUser(c.env[name]))
	}
	places := []string{strings.Join(environment, "\n")}
	if path, _ := b.Settings["path"].(string); b.Type == "local" && !filepath.IsAbs(path) {
		places = []string{c.root, c.portableName()}
	}
	for i, place := range places {
		places[i] = fmt.Sprintf("%.8x", sha256.Sum256([]byte(place)))
	}
	return places
}

// portableName tells the module's directory from others, and is the same in a copy of the checkout:
// its path in the repository, or else the text of its files.
func (c *checkout) portableName() string {
	for dir := c.root; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, ".git")); err == nil {
			return filepath.ToSlash(strings.TrimPrefix(c.root, dir))
		}
	}
	var text strings.Builder
	for _, file := range c.r.inputs.Load().tree.Files {
		text.Write(file.Bytes)
	}
	return text.String()
}

// fingerprintLabel starts the comment of a saved plan's zip archive, which Terraform ignores.
const fingerprintLabel = "tfrunner-backend"

// withFingerprints returns a saved plan with fingerprints in its comment. One that is no archive, or has a comment, stays as it is.
func withFingerprints(plan []byte, fingerprints []string) []byte {
	const lengthSize = 2 // an archive ends with the length of its comment, and the comment
	if archive, err := zip.NewReader(bytes.NewReader(plan), int64(len(plan))); err != nil || archive.Comment != "" {
		return plan
	}
	comment := fingerprintLabel + " " + strings.Join(fingerprints, " ")
	return append(binary.LittleEndian.AppendUint16(plan[:len(plan)-lengthSize], uint16(len(comment))), comment...)
}

// fitsFingerprints reports whether a saved plan has one of the fingerprints, or has none at all.
func fitsFingerprints(plan *zip.Reader, fingerprints []string) bool {
	recorded, labelled := strings.CutPrefix(plan.Comment, fingerprintLabel)
	return !labelled || slices.ContainsFunc(strings.Fields(recorded), func(f string) bool { return slices.Contains(fingerprints, f) })
}
