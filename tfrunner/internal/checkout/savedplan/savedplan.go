// Package savedplan reads from Terraform's saved plan what its JSON leaves out: which state it is for, and whether it failed or was targeted.
package savedplan

import (
	"archive/zip"
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	ctyjson "github.com/zclconf/go-cty/cty/json"
	"github.com/zclconf/go-cty/cty/msgpack"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/planoption"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/statefile"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/text/setting"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

// ErrForeign means that a plan was made for another state. Terraform would apply it
// on the backend that the plan names, in whichever workspace is current.
var ErrForeign = errors.New("it was not made from the state in this backend")

// The fields of Terraform's protobuf messages.
const (
	planTargets, planExcludes, planBackend, planErrored = 5, 6, 13, 20
	backendType, backendConfig, backendWorkspace        = 1, 2, 3
	valueMsgpack                                        = 1
)

// A File is a saved plan, which is a zip archive.
type File struct {
	archive *zip.Reader
	plan    []byte // a protobuf message
}

// Open fails if data is no saved plan, or one that only the engine can read:
// a plan that OpenTofu has encrypted, or the bookmark of a remote run.
func Open(data []byte) (*File, error) {
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, errors.New("it starts as a saved plan does, but is truncated or damaged")
	}
	if _, err := fs.Stat(archive, "tfstate"); err != nil {
		return nil, errors.New("it is a zip archive, but not a saved plan; unpack it first")
	}
	plan, _ := fs.ReadFile(archive, "tfplan") // Terraform reports a file without one
	return &File{archive, plan}, nil
}

// Parse is [tfplan.Parse] for the JSON that was shown of a saved plan, which was made in root. Unless only the engine can read
// the file, it adds what the JSON lacks: the sources as they were planned, and whether planning failed or was targeted.
func Parse(saved, shown []byte, root string, options ...tfplan.Option) (*tfplan.Plan, error) {
	f, err := Open(saved)
	if err != nil {
		return tfplan.Parse(shown, options...)
	}
	if tree, err := f.Configuration(root); err == nil { // else the graph holds the caller's sources against the plan
		options = append(options, planoption.Loaded(tree))
	}
	plan, err := tfplan.Parse(shown, options...)
	if err != nil {
		return nil, err
	}
	if errored, _ := protowire.ConsumeVarint(field(f.plan, planErrored)); errored != 0 {
		plan.Errored, plan.Applyable = true, false
	}
	plan.Incomplete = plan.Incomplete || field(f.plan, planTargets) != nil || field(f.plan, planExcludes) != nil
	return plan, nil
}

// CheckBackend fails if the plan names another workspace or backend than here.
func (f *File) CheckBackend(here Location) error {
	message := bytesField(f.plan, planBackend)
	planned := backend{Type: string(bytesField(message, backendType))}
	workspace := string(bytesField(message, backendWorkspace))
	if err := unpack(bytesField(bytesField(message, backendConfig), valueMsgpack), &planned.Settings); err != nil {
		return fmt.Errorf("read its backend: %w", err)
	}
	switch differences := planned.differences(here.backend); {
	case planned.Type == "": // it does not say
	case workspace != here.workspace:
		return fmt.Errorf("it is a plan for workspace %q, but this runner is in %q; set %s", workspace, here.workspace, setting.Workspace)
	case planned.Type != here.backend.Type:
		return fmt.Errorf("%w, which is %s, not %s", ErrForeign, here.backend.Type, planned.Type)
	case len(differences) > 0:
		return fmt.Errorf("%w, which has another %s", ErrForeign, strings.Join(differences, " and "))
	}
	return nil
}

// CheckState fails unless the plan was made from an earlier or the same version of now, the state that is kept here.
// It compares lineages. A state has none until it is first written, and then the fingerprints decide.
func (f *File) CheckState(here Location, now statefile.State) error {
	data, err := fs.ReadFile(f.archive, "tfstate")
	if err != nil {
		return err
	}
	switch then, err := statefile.Parse(data); {
	case err != nil:
		return err
	case then.Lineage != now.Lineage && (then.Lineage != "" || len(now.Objects()) > 0):
		return ErrForeign
	case then.Lineage != "" || f.fits(here.fingerprints):
		return nil
	case here.backend.Type == "local":
		return fmt.Errorf("%w, but in another directory", ErrForeign)
	default:
		return fmt.Errorf("%w, but with another value of %s", ErrForeign, strings.Join(locatingVariables[here.backend.Type], " or "))
	}
}

// fingerprintLabel starts the comment of the archive, which Terraform ignores.
const fingerprintLabel = "tfrunner-backend"

// WithFingerprints returns a saved plan with the location's fingerprints in its comment, for [File.CheckState].
// One that is no archive, or has a comment, stays as it is.
func WithFingerprints(data []byte, here Location) []byte {
	const lengthSize = 2 // an archive ends with the length of its comment, and the comment
	if f, err := Open(data); err != nil || f.archive.Comment != "" {
		return data
	}
	comment := fingerprintLabel + " " + strings.Join(here.fingerprints, " ")
	return append(binary.LittleEndian.AppendUint16(data[:len(data)-lengthSize], uint16(len(comment))), comment...)
}

// fits reports whether the plan has one of the fingerprints, or has none at all.
func (f *File) fits(fingerprints []string) bool {
	recorded, labelled := strings.CutPrefix(f.archive.Comment, fingerprintLabel)
	return !labelled || slices.ContainsFunc(strings.Fields(recorded), func(one string) bool { return slices.Contains(fingerprints, one) })
}

// unpack decodes a backend's settings, if there are any.
func unpack(packed []byte, settings *map[string]any) error {
	if len(packed) == 0 {
		return nil
	}
	typ, err := msgpack.ImpliedType(packed)
	if err != nil {
		return err
	}
	value, err := msgpack.Unmarshal(packed, typ)
	if err != nil {
		return err
	}
	text, err := ctyjson.SimpleJSONValue{Value: value}.MarshalJSON()
	return cmp.Or(err, json.Unmarshal(text, settings))
}

// field returns the encoded value of one field of a protobuf message, or nil.
func field(message []byte, want protowire.Number) []byte {
	for len(message) > 0 {
		number, _, size := protowire.ConsumeField(message)
		if size < 0 {
			break
		}
		if number == want {
			return message[protowire.SizeTag(number):size]
		}
		message = message[size:]
	}
	return nil
}

// bytesField returns the content of a field that holds text or a message, or nil.
func bytesField(message []byte, want protowire.Number) []byte {
	content, _ := protowire.ConsumeBytes(field(message, want))
	return content
}
