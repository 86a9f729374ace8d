//go:build linux

package test

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
)

func TestTheActionInstallsOnlyAVerifiedRelease(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("curl"); err != nil {
		t.Skip("the Action needs curl")
	}
	const name = "tfrunner_linux_amd64.tar.gz"
	content := testenv.Files(t, map[string]string{"tfrunner": "#!/bin/sh\necho the $1\n"})
	archive, err := exec.Command("tar", "-cz", "--mode=755", "-C", content, "tfrunner").Output()
	require.NoError(t, err)
	sums := fmt.Sprintf("%x  %s\n", sha256.Sum256(archive), name)
	site := httptest.NewServer(http.FileServer(http.Dir(testenv.Files(t, map[string]string{
		"download/v1.2.3/" + name: string(archive), "download/v1.2.3/SHA256SUMS": sums,
		"latest/download/" + name: string(archive), "latest/download/SHA256SUMS": sums,
		"download/v1.2.4/" + name: string(archive) + "changed", "download/v1.2.4/SHA256SUMS": sums,
	}))))
	defer site.Close()

	for version, want := range map[string]string{
		"v1.2.3": "the version", "1.2.3": "the version", "latest": "the version",
		"v1.2.4": "does not match its checksum", "v1.2.5": "Cannot download", "main": "Set the input version",
	} {
		runner := filepath.Join(t.TempDir(), "a runner")
		require.NoError(t, os.Mkdir(runner, 0o700))
		step := exec.Command("bash", "../.github/action/install.sh")
		step.Env = []string{
			"PATH=" + os.Getenv("PATH"), "HOME=" + runner, "RUNNER_TEMP=" + runner, "RUNNER_OS=Linux", "RUNNER_ARCH=X64",
			"GITHUB_PATH=" + runner + "/path", "GITHUB_ENV=" + runner + "/env", "GITHUB_OUTPUT=" + runner + "/output",
			"VERSION=" + version, "DOWNLOAD_URL=" + site.URL,
		}
		out, failed := step.CombinedOutput()
		assert.Contains(t, string(out), want)
		bin, err := os.ReadFile(runner + "/path")
		if want != "the version" {
			assert.Error(t, failed, version)
			assert.ErrorIs(t, err, os.ErrNotExist, version)
			continue
		}
		require.NoError(t, failed)
		assert.FileExists(t, strings.TrimSpace(string(bin))+"/tfrunner")
		env, _ := os.ReadFile(runner + "/env")
		assert.Equal(t, "TFRUNNER_HOME="+runner+"/.cache/tfrunner\n", string(env))
	}
}
