package savedplan

import (
	"archive/zip"
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sys/fspath"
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

// IsEncrypted reports whether data is a plan that OpenTofu has encrypted.
func IsEncrypted(data []byte) bool { return encrypted(data) != nil }

// Note returns the JSON that [WithNote] added to a saved plan, or nil.
func Note(data, shown []byte) ([]byte, error) {
	if f, err := Open(data); err == nil {
		note, err := fs.ReadFile(f.archive, noteName)
		if errors.Is(err, fs.ErrNotExist) {
			return nil, nil
		}
		return note, err
	}
	note := encrypted(data)[noteName]
	var hidden []byte
	if json.Unmarshal(note, &hidden) != nil { // there is none, or it is from before notes were encrypted
		return note, nil //nolint:nilerr // see above
	}
	note, err := noteCipher(shown).Open(nil, nil, hidden, nil)
	if err != nil {
		return nil, fmt.Errorf("decrypt the record of its files and targets: %w", err)
	}
	return note, nil
}

// noteCipher returns the cipher of an encrypted plan's note, given the JSON that the engine shows of it. The key
// is a digest of the plan's content, so whoever can read the plan can read the note, and no key need be handed on.
func noteCipher(shown []byte) cipher.AEAD {
	var content struct { // the members that the file alone decides
		Timestamp json.RawMessage `json:"timestamp"`
		Variables json.RawMessage `json:"variables"`
		Resources json.RawMessage `json:"resource_changes"`
		Outputs   json.RawMessage `json:"output_changes"`
	}
	_ = json.Unmarshal(shown, &content) // it has been parsed as a plan
	key := sha256.Sum256(slices.Concat(content.Timestamp, content.Variables, content.Resources, content.Outputs))
	block, _ := aes.NewCipher(key[:])              // the key has a valid size
	aead, _ := cipher.NewGCMWithRandomNonce(block) // and the cipher is AES
	return aead
}

// WithNote returns a saved plan that holds a note in JSON, and that its engine can still apply.
// If the plan is encrypted then so is the note, which takes the JSON that is shown of the plan.
func WithNote(data, shown, note []byte) ([]byte, error) {
	if members := encrypted(data); members != nil {
		members[noteName], _ = json.Marshal(noteCipher(shown).Seal(nil, nil, note, nil)) // as a string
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
		module.Dir = fspath.From(root, m.Dir)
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
