package guard

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sys/home"
)

// DataAttribute returns the attribute that names the file which a type of data source writes, or "".
func DataAttribute(dataType string) string {
	return map[string]string{"archive_file": "output_path"}[dataType]
}

// Rewrite calls write, which reads a data source that writes the named file, unless that would overwrite someone else's.
// Nothing deletes such a file, so the home keeps its digest: any sandbox may write it again while it is as one left it.
func (f *Files) Rewrite(ctx context.Context, name string, write func()) error {
	path := f.resolve(name)
	if f.inCopy(path) {
		write()
		return nil
	}
	dir, err := home.Dir("written")
	if err != nil {
		return err
	}
	record := filepath.Join(dir, fmt.Sprintf("%.16x", sha256.Sum256([]byte(path))))
	lock := flock.New(record + ".lock")
	if _, err := lock.TryLockContext(ctx, 10*time.Millisecond); err != nil {
		return err
	}
	defer lock.Close()

	left, _ := os.ReadFile(record) // without it, the file is someone else's
	if _, err := os.Lstat(path); err == nil && (left == nil || !bytes.Equal(left, digest(path))) {
		return fmt.Errorf("it would overwrite %s, which no sandbox wrote; move that file, or give a path within the module", name)
	}
	write()
	return os.WriteFile(record, digest(path), 0o600)
}

func digest(path string) []byte {
	content, _ := os.ReadFile(path) // a file that cannot be read equals none that was written
	sum := sha256.Sum256(content)
	return sum[:]
}
