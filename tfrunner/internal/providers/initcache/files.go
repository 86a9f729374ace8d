package initcache

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sandbox/replica"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sys/atomicfile"
)

// digest returns a name for the given values, which must be plain data.
func digest(parts ...any) string {
	h := sha256.New()
	for _, part := range parts {
		text := fmt.Sprintf("%#v", part)
		fmt.Fprintln(h, len(text), text)
	}
	return fmt.Sprintf("%.16x", h.Sum(nil))
}

// stamp returns a text that changes when any file under dir does, without reading one.
// It follows symbolic links to files, and dir itself. What cannot be read is left out.
func stamp(dir string) string {
	var files []string
	_ = fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return nil //nolint:nilerr // its absence from the stamp is what counts
		}
		files = append(files, path)
		if info, err := os.Stat(filepath.Join(dir, path)); err == nil && !info.IsDir() {
			files = append(files, fmt.Sprint(info.Size(), info.ModTime().UnixNano(), info.Mode()))
		}
		return nil
	})
	return digest(files)
}

// link makes the directory dir appear at path.
func link(dir, path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	if os.Symlink(dir, path) == nil {
		return nil
	}
	return os.CopyFS(path, os.DirFS(dir)) // Windows lets few users make links
}

func writeJSON(path string, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return atomicfile.Write(path, data)
}

func readJSON(path string, into any) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, into)
}

// replaceByCopy replaces a link to a directory by a copy of it, without the directory avoid.
func replaceByCopy(link, avoid string) error {
	src, err := filepath.EvalSymlinks(link)
	if err != nil {
		return err
	}
	if err := os.Remove(link); err != nil {
		return err
	}
	return filepath.WalkDir(src, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		dst := filepath.Join(link, path[len(src):])
		if entry.IsDir() {
			if path != src && (path == avoid || entry.Name() == ".git" || entry.Name() == dataDir) {
				return fs.SkipDir
			}
			return os.Mkdir(dst, 0o700)
		}
		target, err := filepath.EvalSymlinks(path)
		info, _ := os.Stat(target)
		switch inside, _ := filepath.Rel(src, target); {
		case err != nil || info == nil: // a dangling link fails only if it is used
			return nil //nolint:nilerr
		case info.Mode().IsRegular():
			return replica.CopyFile(target, dst)
		case filepath.IsLocal(inside):
			return os.Symlink(filepath.Join(link, inside), dst)
		}
		return os.Symlink(target, dst)
	})
}
