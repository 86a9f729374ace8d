package savedplan

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
)

// noteName is that of the archive's member, or the encrypted plan's, that holds tfrunner's note. Engines ignore it.
const noteName = "tfrunner.json"

// encrypted returns the members of a plan that OpenTofu has encrypted, or nil.
func encrypted(data []byte) (members map[string]json.RawMessage) {
	if json.Unmarshal(data, &members) != nil || members["encrypted_data"] == nil {
		return nil
	}
	return members
}

// IsRemote reports whether data only names a run on HCP Terraform, which has its own files and environment.
func IsRemote(data []byte) bool { return bytes.HasPrefix(data, []byte(`{"remote_plan_format"`)) }

// Note returns the JSON that [WithNote] added to a saved plan, or nil.
func Note(data []byte) ([]byte, error) {
	f, err := Open(data)
	if err != nil {
		return encrypted(data)[noteName], nil //nolint:nilerr // it is no archive
	}
	note, err := fs.ReadFile(f.archive, noteName)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return note, err
}

// WithNote returns a saved plan that holds a note in JSON, and that its engine can still apply.
func WithNote(data, note []byte) ([]byte, error) {
	if members := encrypted(data); members != nil {
		members[noteName] = note
		return json.Marshal(members)
	}
	f, err := Open(data)
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for _, member := range f.archive.File {
		err = errors.Join(err, archive.Copy(member))
	}
	member, failed := archive.Create(noteName)
	if failed == nil {
		_, failed = member.Write(note)
	}
	err = errors.Join(err, failed, archive.Close())
	return out.Bytes(), err
}

// Configuration returns the modules as the plan has them, which is what its apply uses whatever the checkout holds.
// They appear to lie around the root module's directory.
func (f *File) Configuration(root string) (*source.Tree, error) {
	tmp, err := os.MkdirTemp("", "tfrunner-configuration")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(tmp)
	var manifest []source.Installed
	data, err := fs.ReadFile(f.archive, "tfconfig/modules.json")
	if err == nil {
		err = json.Unmarshal(data, &manifest)
	}
	if err != nil {
		return nil, err
	}
	trees := map[string]*source.Tree{}
	for i, m := range manifest {
		dir := filepath.Join(tmp, strconv.Itoa(i))
		files, _ := fs.Sub(f.archive, "tfconfig/m-"+m.Key) // a key is made of identifiers
		if err := os.CopyFS(dir, files); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		module, err := source.Load(dir, true) // it has only the files that its engine read
		if err != nil {
			return nil, err
		}
		if module.Dir = m.Dir; !filepath.IsAbs(m.Dir) {
			module.Dir = filepath.Join(root, m.Dir)
		}
		trees[m.Key] = &source.Tree{Module: module, Key: m.Key, Calls: map[string]*source.Tree{}}
	}
	for key, tree := range trees {
		dot := strings.LastIndex(key, ".")
		if parent := trees[key[:max(dot, 0)]]; key != "" && parent != nil {
			parent.Calls[key[dot+1:]] = tree
		}
	}
	if trees[""] == nil {
		return nil, errors.New("it has no root module")
	}
	return trees[""], nil
}
