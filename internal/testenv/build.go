package testenv

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"

	"github.com/gofrs/flock"
)

// buildTestProvider returns a directory with the provider's packages, x5 and x6.
// It lies in the user's cache, and is built once for each state of the sources.
func buildTestProvider() (string, error) {
	repo, err := repository()
	if err != nil {
		return "", err
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		cache = os.TempDir()
	}
	sum, err := hashSources(repo)
	if err != nil {
		return "", err
	}
	dir := filepath.Join(cache, "tfrunner-testprovider", sum)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	lock := flock.New(filepath.Join(dir, "lock"))
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer lock.Close()

	six, five := executable(dir, "x6"), executable(dir, "x5")
	if _, err := os.Stat(five); err == nil { // the last to appear
		return dir, nil
	}
	build := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", six, "./internal/testprovider")
	build.Dir = repo
	if out, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("build the test provider: %w\n%s", err, out)
	}
	return dir, errors.Join(os.MkdirAll(filepath.Dir(five), 0o700), os.Link(six, five))
}

func executable(dir, protocol string) string {
	path := filepath.Join(dir, protocol, "terraform-provider-fake_v"+FakeVersion+"_"+protocol)
	if runtime.GOOS == "windows" {
		path += ".exe"
	}
	return path
}

func hashSources(repo string) (string, error) {
	files, err := filepath.Glob(filepath.Join(repo, "internal", "testprovider", "*.go"))
	if err != nil {
		return "", err
	}
	h := sha256.New()
	fmt.Fprintln(h, runtime.Version(), Platform)
	for _, file := range append(files, filepath.Join(repo, "go.mod")) {
		data, err := os.ReadFile(file)
		if err != nil {
			return "", err
		}
		h.Write(data)
	}
	return fmt.Sprintf("%.8x", h.Sum(nil)), nil
}

// repository finds the checkout above the working directory, where go test starts a package's tests.
func repository() (string, error) {
	dir, err := os.Getwd()
	for ; err == nil && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "internal", "testprovider")); err == nil {
			return dir, nil
		}
	}
	return "", errors.Join(err, errors.New("run the tests from within the repository"))
}
