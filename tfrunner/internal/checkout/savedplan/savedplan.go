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
	"strings"

	ctyjson "github.com/zclconf/go-cty/cty/json"
	"github.com/zclconf/go-cty/cty/msgpack"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/planoption"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/statefile"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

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

// Origin returns the state that the plan was made from.
func (f *File) Origin() (Origin, error) {
	message := bytesField(f.plan, planBackend)
	o := Origin{Backend: backend{Type: string(bytesField(message, backendType))}, Workspace: string(bytesField(message, backendWorkspace))}
	if err := unpack(bytesField(bytesField(message, backendConfig), valueMsgpack), &o.Backend.Settings); err != nil {
		return o, fmt.Errorf("read its backend: %w", err)
	}
	if recorded, labelled := strings.CutPrefix(f.archive.Comment, fingerprintLabel); labelled {
		o.Fingerprints = strings.Fields(recorded)
	}
	data, err := fs.ReadFile(f.archive, "tfstate")
	if err != nil {
		return o, err
	}
	state, err := statefile.Parse(data)
	o.Lineage = state.Lineage
	return o, err
}

// fingerprintLabel starts the comment of the archive, which Terraform ignores.
const fingerprintLabel = "tfrunner-backend"

// WithFingerprints returns a saved plan with the origin's fingerprints in its comment, for [File.Origin].
// One that is no archive, or has a comment, stays as it is.
func WithFingerprints(data []byte, here Origin) []byte {
	const lengthSize = 2 // an archive ends with the length of its comment, and the comment
	if f, err := Open(data); err != nil || f.archive.Comment != "" {
		return data
	}
	comment := fingerprintLabel + " " + strings.Join(here.Fingerprints, " ")
	return append(binary.LittleEndian.AppendUint16(data[:len(data)-lengthSize], uint16(len(comment))), comment...)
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
