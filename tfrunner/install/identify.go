package install

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/go-version"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sys/home"
)

const probeTimeout = 2 * time.Minute // a shim may first install what it stands for

// identify tells what the executable at path is, starting it only if it has not been seen before.
func identify(ctx context.Context, path string, o Options) (Binary, error) {
	info, err := os.Stat(path)
	if err != nil {
		return Binary{}, err
	}
	memos, err := home.Dir("versions")
	if err != nil {
		return Binary{}, err
	}
	target, _ := filepath.EvalSymlinks(path) // some package stores give every file the same time
	identity := fmt.Sprintf("%x", sha256.Sum256(fmt.Appendln(nil, path, target, info.Size(), info.ModTime().UnixNano())))
	if !isEngine(target, info.Size()) {
		return shim{path: path, target: target, identity: identity}.identify(ctx, o, memos)
	}

	memo := filepath.Join(memos, identity)
	saved, _ := os.ReadFile(memo)
	if b, ok := parseBanner(path, string(saved)); ok {
		return b, nil
	}
	b, _, err := probe(ctx, path, o)
	if err == nil {
		// The memo only saves time, and a torn one lacks the newline that parseBanner needs.
		_ = os.WriteFile(memo, []byte(b.String()+"\n"), 0o600)
	}
	return b, err
}

// probe asks the executable for its version. It also returns the name by which the
// engine itself was started, which the engine logs, and which differs behind a shim.
func probe(ctx context.Context, path string, o Options) (_ Binary, started string, _ error) {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, path, "version")
	cmd.Dir, cmd.WaitDelay = o.Dir, time.Second
	cmd.Env = cmd.Environ()
	for name, value := range o.Env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	cmd.Env = append(cmd.Env, "CHECKPOINT_DISABLE=1", "TF_CLI_ARGS=", "TF_CLI_ARGS_version=", "TF_LOG=INFO", "TF_LOG_CORE=", "TF_LOG_PATH=")
	out, err := cmd.CombinedOutput()

	var text string
	for line := range strings.Lines(string(out)) {
		if _, args, ok := strings.Cut(line, "CLI args: []string{"); ok {
			quoted, _ := strconv.QuotedPrefix(args)
			started, _ = strconv.Unquote(quoted)
		} else if !strings.Contains(line, " [INFO] ") {
			text += line
		}
	}
	if b, ok := parseBanner(path, text); ok && err == nil {
		return b, started, nil
	}
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	if err != nil {
		return Binary{}, "", fmt.Errorf("%s version: %w: %.200q", path, err, strings.TrimSpace(text))
	}
	return Binary{}, "", fmt.Errorf("%s is neither Terraform nor OpenTofu: its version is %.200q", path, strings.TrimSpace(text))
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
