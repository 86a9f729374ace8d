//go:build unix

package install_test

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/ProtonMail/go-crypto/openpgp/armor"
	"github.com/ProtonMail/go-crypto/openpgp/packet"
	"github.com/stretchr/testify/require"
)

// A site is a loopback release mirror with a signing key of its own.
type site struct {
	*httptest.Server
	t         *testing.T
	signer    *openpgp.Entity
	index     map[string]any
	files     map[string][]byte
	password  string
	cuts      atomic.Int32 // archive transfers still to break off
	downloads atomic.Int32
}

// newSite gives the test an empty home and PATH, and a mirror with those versions.
func newSite(t *testing.T, versions ...string) *site {
	s := &site{t: t, signer: newSigner(t), index: map[string]any{}, files: map[string][]byte{}}
	s.Server = httptest.NewServer(s)
	t.Cleanup(s.Close)
	for _, v := range versions {
		s.publish(v, archive(t, "Terraform v"+v))
	}
	keyFile := filepath.Join(t.TempDir(), "key.asc")
	require.NoError(t, os.WriteFile(keyFile, []byte(publicKey(t, s.signer)), 0o600))
	t.Setenv("TFRUNNER_PUBLIC_KEY_FILE", keyFile)
	t.Setenv("TFRUNNER_MIRROR", s.URL+"/")
	t.Setenv("TFRUNNER_HOME", filepath.Join(t.TempDir(), "a home"))
	t.Setenv("TFRUNNER_BINARY", "")
	t.Setenv("PATH", "")
	return s
}

func archivePath(v string) string {
	return fmt.Sprintf("/terraform/%s/terraform_%[1]s_%s_%s.zip", v, runtime.GOOS, runtime.GOARCH)
}

func (s *site) publish(v string, zipped []byte) {
	dir, name, sums := "/terraform/"+v+"/", path.Base(archivePath(v)), "terraform_"+v+"_SHA256SUMS"
	s.files[archivePath(v)] = zipped
	s.files[dir+sums] = fmt.Appendf(nil, "%x  %s\n", sha256.Sum256(zipped), name)
	var signature bytes.Buffer
	require.NoError(s.t, openpgp.DetachSign(&signature, s.signer, bytes.NewReader(s.files[dir+sums]), nil))
	s.files[dir+sums+".sig"] = signature.Bytes()

	s.index[v] = map[string]any{
		"name": "terraform", "version": v, "shasums": sums, "shasums_signature": sums + ".sig",
		"builds": []map[string]string{{"os": runtime.GOOS, "arch": runtime.GOARCH, "filename": name, "url": archivePath(v)}},
	}
	s.files[dir+"index.json"], _ = json.Marshal(s.index[v])
	s.files["/terraform/index.json"], _ = json.Marshal(map[string]any{"name": "terraform", "versions": s.index})
}

func (s *site) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, found := s.files[r.URL.Path]
	if _, password, _ := r.BasicAuth(); !found || password != s.password {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Type", "application/"+strings.TrimPrefix(path.Ext(r.URL.Path), "."))
	w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	if path.Ext(r.URL.Path) == ".zip" {
		s.downloads.Add(1)
		if s.cuts.Add(-1) >= 0 {
			body = body[:len(body)/2]
		}
	}
	_, _ = w.Write(body)
}

func newSigner(t *testing.T) *openpgp.Entity {
	signer, err := openpgp.NewEntity("test mirror", "", "", &packet.Config{Algorithm: packet.PubKeyAlgoEdDSA})
	require.NoError(t, err)
	return signer
}

func publicKey(t *testing.T, signer *openpgp.Entity) string {
	var text strings.Builder
	w, err := armor.Encode(&text, openpgp.PublicKeyType, nil)
	require.NoError(t, err)
	require.NoError(t, signer.Serialize(w))
	require.NoError(t, w.Close())
	return text.String()
}

func script(banner string) []byte { return []byte("#!/bin/sh\necho '" + banner + "'\n") }

func archive(t *testing.T, banner string) []byte {
	var zipped bytes.Buffer
	z := zip.NewWriter(&zipped)
	w, err := z.Create("terraform")
	require.NoError(t, err)
	_, err = w.Write(script(banner))
	require.NoError(t, err)
	require.NoError(t, z.Close())
	return zipped.Bytes()
}

// addToPath puts an executable in a new directory at the end of PATH.
func addToPath(t *testing.T, name string, content []byte) string {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, name), content, 0o700))
	t.Setenv("PATH", os.Getenv("PATH")+":"+dir)
	return filepath.Join(dir, name)
}
