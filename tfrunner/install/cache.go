package install

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/gofrs/flock"
	"github.com/hashicorp/go-version"
	"github.com/hashicorp/hc-install/product"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sys/home"
)

// A cache is a directory with one subdirectory for each downloaded version.
type cache string

func fromCacheOrMirror(ctx context.Context, want versionRequest, o Options) (Binary, error) {
	dir, err := home.Dir(filepath.Join("terraform", runtime.GOOS+"_"+runtime.GOARCH))
	if err != nil {
		return Binary{}, err
	}
	c := cache(dir)
	if v := want.newest(c.versions()); v != nil {
		return c.binary(v), nil
	}
	m, err := newMirror(o)
	if err != nil {
		return Binary{}, err
	}
	v, err := m.choose(ctx, want)
	if err != nil {
		return Binary{}, err
	}
	return c.binary(v), c.add(ctx, m, v)
}

func (c cache) binary(v *version.Version) Binary {
	return Binary{Path: filepath.Join(string(c), v.String(), product.Terraform.BinaryName()), Version: v}
}

func (c cache) has(v *version.Version) bool {
	info, err := os.Stat(c.binary(v).Path)
	return err == nil && info.Size() > 0
}

func (c cache) versions() (found []*version.Version) {
	entries, _ := os.ReadDir(string(c))
	for _, e := range entries {
		if v, err := version.NewSemver(e.Name()); err == nil && c.has(v) {
			found = append(found, v)
		}
	}
	return found
}

// add downloads v unless another process does so first. The version appears whole or not at all.
func (c cache) add(ctx context.Context, m mirror, v *version.Version) (err error) {
	lock := flock.New(filepath.Join(string(c), ".lock-"+v.String()))
	if _, err := lock.TryLockContext(ctx, 25*time.Millisecond); err != nil {
		return fmt.Errorf("wait for another download: %w", err)
	}
	defer func() { err = errors.Join(err, lock.Unlock()) }()
	if c.has(v) {
		return nil
	}

	// The fixed name lets this download clear what a killed one left.
	staging, final := filepath.Join(string(c), ".part-"+v.String()), filepath.Dir(c.binary(v).Path)
	if err := errors.Join(os.RemoveAll(staging), os.RemoveAll(final), os.Mkdir(staging, 0o700)); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(staging)) }()
	path, err := m.download(ctx, v, staging)
	if err != nil {
		return err
	}
	// A mirror could pass off one signed release as another.
	got, _, err := probe(ctx, path, Options{Dir: staging})
	if err != nil {
		return err
	}
	if !(versionRequest{exact: v}).isExactly(got) {
		return fmt.Errorf("the archive for %s holds %s", v, got)
	}
	return os.Rename(staging, final)
}
