package install

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/go-version"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/home"
)

const probeTimeout = 2 * time.Minute // a shim may first install what it stands for

// banners remembers, for this process, what each shim said in each directory.
var banners sync.Map

// identify tells what the executable at path is, starting it only if it has not been seen before.
func identify(ctx context.Context, path, dir string) (Binary, error) {
	info, err := os.Stat(path)
	if err != nil {
		return Binary{}, err
	}
	memos, err := home.Dir("versions")
	if err != nil {
		return Binary{}, err
	}
	target, _ := filepath.EvalSymlinks(path) // some package stores give every file the same time
	memo := filepath.Join(memos, fmt.Sprintf("%x", sha256.Sum256(fmt.Appendln(nil, path, target, info.Size(), info.ModTime().UnixNano()))))
	saved, _ := os.ReadFile(memo)
	if b, ok := parseBanner(path, string(saved)); ok {
		return b, nil
	}

	dir, _ = filepath.Abs(dir)
	if b, ok := banners.Load(memo + dir); ok {
		return b.(Binary), nil
	}
	b, err := probe(ctx, path, dir)
	if err != nil {
		return Binary{}, err
	}
	if isEngine(target, info.Size()) {
		// The memo only saves time, and a torn one lacks the newline that parseBanner needs.
		_ = os.WriteFile(memo, []byte(b.String()+"\n"), 0o600)
	} else {
		banners.Store(memo+dir, b)
	}
	return b, nil
}

// probe asks the executable for its version.
func probe(ctx context.Context, path, dir string) (Binary, error) {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, path, "version")
	cmd.Dir, cmd.WaitDelay = dir, time.Second
	cmd.Env = append(cmd.Environ(), "CHECKPOINT_DISABLE=1", "TF_CLI_ARGS=", "TF_CLI_ARGS_version=", "TF_LOG=", "TF_LOG_CORE=")
	out, err := cmd.CombinedOutput()
	if b, ok := parseBanner(path, string(out)); ok && err == nil {
		return b, nil
	}
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	if err != nil {
		return Binary{}, fmt.Errorf("%s version: %w: %.200q", path, err, strings.TrimSpace(string(out)))
	}
	return Binary{}, fmt.Errorf("%s is neither Terraform nor OpenTofu: its version is %.200q", path, strings.TrimSpace(string(out)))
}

var bannerLine = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^(Terraform|OpenTofu) v?(\d\S*)\r?\n`)
})

func parseBanner(path, text string) (Binary, bool) {
	m := bannerLine().FindStringSubmatch(text)
	if m == nil {
		return Binary{}, false
	}
	v, err := version.NewVersion(m[2])
	return Binary{Path: path, Version: v, OpenTofu: m[1] == "OpenTofu"}, err == nil
}

// isEngine tells the real thing from a shim, whose version can change while its file stays the same.
// A shim is a small program, or a link to a version manager with a name of its own.
func isEngine(target string, size int64) bool {
	name := filepath.Base(target)
	return size > 40<<20 && (strings.HasPrefix(name, "terraform") || strings.HasPrefix(name, "tofu"))
}
