//go:build unix

package install_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gofrs/flock"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/terraformrunner/terraform-runner/tfrunner/install"
)

// TestMain doubles as one of several competing installers.
func TestMain(m *testing.M) {
	if v := os.Getenv("TEST_INSTALL_VERSION"); v != "" {
		b, err := install.Find(context.Background(), install.Options{Version: v})
		fmt.Print(b, " ", err)
		return
	}
	m.Run()
}

func find(t *testing.T, o install.Options) install.Binary {
	t.Helper()
	b, err := install.Find(t.Context(), o)
	require.NoError(t, err)
	return b
}

func TestDownloadsNewestFittingReleaseAndWorksOffline(t *testing.T) {
	s := newSite(t, "1.4.7", "1.9.8", "1.10.5", "1.11.0-rc1", "2.0.0")
	b := find(t, install.Options{Constraint: "~> 1.3"})
	assert.Equal(t, "Terraform 1.10.5", b.String())
	assert.FileExists(t, b.Path)
	assert.Equal(t, "Terraform 1.11.0-rc1", find(t, install.Options{Version: "v1.11.0-rc1"}).String())

	_, err := install.Find(t.Context(), install.Options{Constraint: "< 1.5"})
	assert.ErrorContains(t, err, "has no such release from 1.5.0 on")

	s.Close()
	assert.Equal(t, b.Path, find(t, install.Options{}).Path)
	assert.Equal(t, b.Path, find(t, install.Options{Version: "1.10.5"}).Path)
}

func TestBadDownloadIsRefusedAndLeavesNothing(t *testing.T) {
	for name, tc := range map[string]struct {
		spoil func(*site)
		want  string
	}{
		"tampered archive": {func(s *site) { s.files[archivePath("1.9.8")] = archive(s.t, "Terraform v1.9.8 ") }, "not the one that was signed"},
		"bad signature":    {func(s *site) { s.signer = newSigner(s.t); s.publish("1.9.8", archive(s.t, "Terraform v1.9.8")) }, "unable to verify checksums signature"},
		"built-in key":     {func(s *site) { s.t.Setenv("TFRUNNER_PUBLIC_KEY_FILE", "") }, "unable to verify checksums signature"},
		"empty key file":   {func(s *site) { s.t.Setenv("TFRUNNER_PUBLIC_KEY_FILE", os.DevNull) }, "is empty"},
		"cut connection":   {func(s *site) { s.cuts.Store(100) }, "the download broke off"},
		"another release":  {func(s *site) { s.publish("1.9.8", archive(s.t, "Terraform v1.5.0")) }, "the archive for 1.9.8 holds Terraform 1.5.0"},
		"no such release":  {func(s *site) { clear(s.files) }, "404 Not Found"},
		"not a URL":        {func(s *site) { s.t.Setenv("TFRUNNER_MIRROR", "mirror") }, "must be a URL"},
	} {
		t.Run(name, func(t *testing.T) {
			tc.spoil(newSite(t, "1.9.8"))
			_, err := install.Find(t.Context(), install.Options{Version: "1.9.8"})
			require.ErrorContains(t, err, tc.want)
			left, _ := filepath.Glob(filepath.Join(os.Getenv("TFRUNNER_HOME"), "terraform/*/*/*"))
			assert.Empty(t, left)
		})
	}
}

func TestCutDownloadIsRetried(t *testing.T) {
	s := newSite(t, "1.9.8")
	s.cuts.Store(2)
	assert.FileExists(t, find(t, install.Options{}).Path)
	assert.EqualValues(t, 3, s.downloads.Load())
}

func TestDamagedCacheEntryIsReplaced(t *testing.T) {
	newSite(t, "1.9.8")
	path := find(t, install.Options{}).Path
	require.NoError(t, os.Truncate(path, 0))
	content, err := os.ReadFile(find(t, install.Options{}).Path)
	require.NoError(t, err)
	assert.Equal(t, script("Terraform v1.9.8"), content)
}

func TestEightInstallersDownloadOnce(t *testing.T) {
	s := newSite(t, "1.9.8")
	t.Setenv("TEST_INSTALL_VERSION", "1.9.8")
	self, err := os.Executable()
	require.NoError(t, err)
	var installers errgroup.Group
	for range 8 {
		installers.Go(func() error {
			out, err := exec.Command(self).Output()
			assert.Equal(t, "Terraform 1.9.8 <nil>", string(out))
			return err
		})
	}
	require.NoError(t, installers.Wait())
	assert.EqualValues(t, 1, s.downloads.Load())
}

func TestWaitingForAnotherInstallerCanBeCancelled(t *testing.T) {
	newSite(t, "1.9.8", "1.9.9")
	cache := filepath.Dir(filepath.Dir(find(t, install.Options{Version: "1.9.8"}).Path))
	lock := flock.New(filepath.Join(cache, ".lock-1.9.9"))
	require.NoError(t, lock.Lock())
	defer lock.Close()

	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	_, err := install.Find(ctx, install.Options{Version: "1.9.9"})
	assert.ErrorIs(t, err, context.DeadlineExceeded)
}

func TestMirrorPasswordIsSentButNeverShown(t *testing.T) {
	s := newSite(t, "1.9.8")
	s.password = "hunter2"
	t.Setenv("TFRUNNER_PUBLIC_KEY_FILE", "")
	o := install.Options{Mirror: strings.Replace(s.URL, "//", "//ci:hunter2@", 1), PublicKey: publicKey(t, s.signer)}
	find(t, o)

	o.Version = "1.9.9"
	_, err := install.Find(t.Context(), o)
	require.ErrorContains(t, err, "404")
	assert.NotContains(t, err.Error(), "hunter2")
}
