//go:build unix

package initcache

import (
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/mod/sumdb/dirhash"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
)

func TestAChangeToAMirrorIsSeenAtOnce(t *testing.T) {
	m := newMachine(t)
	m.publish(anvil, "1.0.0", "one")
	first := m.provider(requiring(anvil, ""))

	m.publish(anvil, "1.0.0", "rebuilt")
	assert.Equal(t, "rebuilt", m.read(m.provider(requiring(anvil, "")).Binary))
	assert.Equal(t, "one", m.read(first.Binary), "the store's copy is its own")

	m.publish(anvil, "2.0.0", "two")
	assert.Equal(t, "2.0.0", m.provider(requiring(anvil, "")).Version)
	assert.Equal(t, "1.0.0", m.provider(requiring(anvil, "< 2")).Version)
}

func TestAMirrorMayLieInTheModule(t *testing.T) {
	m := newMachine(t)
	m.configure(testenv.CLIConfig("vendor/plugins"))
	program := path.Join("vendor/plugins", anvil, "1.0.0", platform, "terraform-provider-anvil")
	for _, content := range []string{"one", "another"} {
		assert.Equal(t, content, m.read(m.provider(with(requiring(anvil, ""), files{program: content})).Binary))
	}
}

func TestEachProviderIsCachedByItself(t *testing.T) {
	m := newMachine(t)
	m.publish(anvil, "1.0.0", "anvil")
	m.publish(rocket, "1.0.0", "rocket")
	a, r := m.provider(requiring(anvil, "")), m.provider(requiring(rocket, ""))
	m.runs()
	assert.Equal(t, []Provider{a, r}, m.init(m.sandbox(with(requiring(anvil, ""), requiring(rocket, "")))).Providers)
	assert.Empty(t, m.runs())
}

func TestLockFilesAreHonouredAndVerified(t *testing.T) {
	m := newMachine(t)
	m.publish(anvil, "1.0.0", "one")
	m.publish(rocket, "1.0.0", "no longer used")
	lock := m.lockFor(with(requiring(anvil, ""), requiring(rocket, "")))
	m.publish(anvil, "2.0.0", "two")
	assert.Equal(t, "2.0.0", m.provider(requiring(anvil, "")).Version)

	windows := files{lockName: "\ufeff" + strings.ReplaceAll(lock[lockName], "\n", "\r\n")}
	req := m.sandbox(with(requiring(anvil, ""), windows))
	locked := m.init(req).Providers[0]
	assert.Equal(t, "1.0.0", locked.Version)
	assert.Contains(t, lock[lockName], locked.Hash)
	assert.NotContains(t, m.read(req.Terraform.Dir, lockName), rocket)

	forged := files{lockName: strings.Replace(lock[lockName], locked.Hash, "h1:"+strings.Repeat("A", 43)+"=", 1)}
	_, err := m.try(m.sandbox(with(requiring(anvil, ""), forged)))
	require.ErrorContains(t, err, "checksums")
	_, err = m.try(m.sandbox(with(requiring(anvil, ">= 2"), lock)))
	require.ErrorContains(t, err, "locked provider")

	m.runs()
	m.restart()
	require.NoError(t, os.RemoveAll(m.mirror))
	assert.Equal(t, locked, m.provider(with(requiring(anvil, ""), lock)))
	assert.Empty(t, m.runs())
}

func TestALockedPackageInAMirrorIsVerifiedWithoutInit(t *testing.T) {
	m := newMachine(t)
	program := m.publish(anvil, "1.2.0", "one")
	lock := m.lockFor(requiring(anvil, ""))
	m.runs()
	for constraint, want := range map[string][]string{"": nil, "~> 1.1, != 1.3.0, < 2": nil, "~> 1": {"init"}} {
		require.NoError(t, os.RemoveAll(m.cache.dir))
		assert.Equal(t, "one", m.read(m.provider(with(requiring(anvil, constraint), lock)).Binary))
		assert.ElementsMatch(t, want, m.runs(), constraint)
	}

	require.NoError(t, os.RemoveAll(m.cache.dir))
	require.NoError(t, overwrite(program, "two"))
	_, err := m.try(m.sandbox(with(requiring(anvil, ""), lock)))
	require.ErrorContains(t, err, "checksums")
	stored, _ := os.ReadDir(m.cache.path(packagesDir))
	assert.Empty(t, stored)
}

func TestAnEarlyCopyIsUsedOnlyIfInitSawTheSameFiles(t *testing.T) {
	m := newMachine(t)
	program := m.publish(anvil, "1.0.0", "one")
	early := m.cache.startCopy(filepath.Dir(program))
	defer earlyCopies{anvil: early}.discard()
	require.NoError(t, early.wait())
	m.publish(anvil, "1.0.0", "rebuilt")
	hash, err := dirhash.HashDir(filepath.Dir(program), "", dirhash.Hash1)
	require.NoError(t, err)

	p, err := m.cache.admit(incoming{dir: filepath.Dir(program), early: early}, anvil, lockEntry{Version: "1.0.0", Hashes: []string{hash}})
	require.NoError(t, err)
	assert.Equal(t, "rebuilt", m.read(p.Binary))
}

func TestAPackageThatChangesAfterInitIsRefused(t *testing.T) {
	m := newMachine(t)
	program := m.publish(anvil, "1.0.0", "swapped")
	_, err := m.cache.admit(incoming{dir: filepath.Dir(program)}, anvil, lockEntry{Version: "1.0.0", Hashes: []string{"h1:other"}})
	require.ErrorContains(t, err, "not one of those in the lock file")
}

// A networkMirror serves versions of anvil on loopback, and counts the downloads.
type networkMirror struct {
	sync.Mutex
	versions  []string
	downloads int
}

func (n *networkMirror) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	n.Lock()
	defer n.Unlock()
	name := path.Base(r.URL.Path)
	if version, found := strings.CutSuffix(name, ".zip"); found {
		if r.Method == http.MethodGet {
			n.downloads++
		}
		_, _ = w.Write(zipped(files{"terraform-provider-anvil": version}))
		return
	}
	versions := map[string]struct{}{}
	for _, version := range n.versions {
		versions[version] = struct{}{}
	}
	w.Header().Set("Content-Type", "application/json")
	archive := map[string]string{"url": strings.TrimSuffix(name, ".json") + ".zip"}
	_ = json.NewEncoder(w).Encode(map[string]any{"versions": versions, "archives": map[string]any{platform: archive}})
}

// release adds versions, and returns the number of downloads so far.
func (n *networkMirror) release(versions ...string) int {
	n.Lock()
	defer n.Unlock()
	n.versions = append(n.versions, versions...)
	return n.downloads
}

func TestWhatIsNotPinnedIsResolvedOncePerProcess(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the engine trusts SSL_CERT_FILE only on Linux")
	}
	m := newMachine(t)
	mirror := &networkMirror{versions: []string{"1.0.0"}}
	server := httptest.NewTLSServer(mirror)
	defer server.Close()
	testenv.Write(t, m.dir, files{"ca.pem": string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))})
	m.env["SSL_CERT_FILE"] = filepath.Join(m.dir, "ca.pem")
	m.configure(fmt.Sprintf("provider_installation {\n network_mirror { url = %q }\n}\n", server.URL+"/"))

	req := m.sandbox(requiring(anvil, ""))
	first := m.init(req).Providers[0]
	m.restart()
	assert.Equal(t, first, m.provider(requiring(anvil, "")))
	assert.Equal(t, []string{"init", "init"}, m.runs())
	assert.Equal(t, 1, mirror.release("2.0.0"), "the second process found the package in the store")

	assert.Equal(t, first, m.provider(requiring(anvil, "")))
	assert.Empty(t, m.runs())
	m.restart()
	assert.Equal(t, "2.0.0", m.read(m.provider(requiring(anvil, "")).Binary))

	locked := with(requiring(anvil, ""), files{lockName: m.read(req.Terraform.Dir, lockName)})
	assert.Equal(t, first, m.provider(locked))
	assert.Equal(t, 2, mirror.release())
	m.runs()
	m.restart()
	assert.Equal(t, first, m.provider(locked))
	assert.Empty(t, m.runs())
}

func TestManyAtOnceShareOneInit(t *testing.T) {
	m := newMachine(t)
	m.publish(anvil, "1.0.0", "anvil")
	m.publish(rocket, "1.0.0", "rocket")
	var group sync.WaitGroup
	for range 16 {
		req := m.sandbox(with(requiring(anvil, ""), requiring(rocket, "")))
		group.Go(func() {
			_, err := m.try(req)
			assert.NoError(t, err)
			assert.FileExists(t, filepath.Join(installDir(req.Terraform.Dir, rocket, "1.0.0"), "terraform-provider-rocket"))
		})
	}
	group.Wait()
	assert.Equal(t, []string{"init"}, m.runs())
}
