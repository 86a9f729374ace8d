package install

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"sync"
)

// A shim is a script or small program that starts an engine. Which one may depend on the working directory.
type shim struct {
	path, target string // as found, and without links
	identity     string // changes with the file
}

// shimAnswers remembers, for this process, the Binary that each question to a shim led to.
var shimAnswers sync.Map

var errHiddenBinary = errors.New("cannot tell which file it starts; set TFRUNNER_BINARY to that file")

// identify asks the shim in o.Dir. The directory elsewhere stands for those that [Options.AnyDir] allows.
func (s shim) identify(ctx context.Context, o Options, elsewhere string) (Binary, error) {
	o.Dir, _ = filepath.Abs(o.Dir)
	question := fmt.Sprintf("%s %q %q %t", s.identity, o.Dir, o.Env, o.AnyDir)
	if b, ok := shimAnswers.Load(question); ok {
		return b.(Binary), nil
	}
	b, started, err := probe(ctx, s.path, o)
	if err == nil && o.AnyDir {
		b, err = s.forAnyDir(ctx, b, started, o, elsewhere)
	}
	if err != nil {
		return Binary{}, err
	}
	shimAnswers.Store(question, b)
	return b, nil
}

// forAnyDir returns the engine that the shim started in place of the shim, here. A script that
// is no version manager may do more, such as fetch credentials, so it stays unless the directory matters to it.
func (s shim) forAnyDir(ctx context.Context, here Binary, started string, o Options, elsewhere string) (Binary, error) {
	behind := func() (Binary, bool) {
		if !filepath.IsAbs(started) {
			return Binary{}, false
		}
		b, err := identify(ctx, started, Options{Dir: elsewhere, Env: o.Env})
		return b, err == nil && b.String() == here.String()
	}
	if s.isVersionManager() {
		if b, ok := behind(); ok {
			return b, nil
		}
	}
	if there, _, err := probe(ctx, s.path, Options{Dir: elsewhere, Env: o.Env}); err == nil && there.String() == here.String() {
		return here, nil
	}
	if b, ok := behind(); ok || ctx.Err() != nil {
		return b, context.Cause(ctx)
	}
	return Binary{}, fmt.Errorf("%s runs %s in %s but not in a copy of that directory: %w", s.path, here, o.Dir, errHiddenBinary)
}

// isVersionManager goes by the place of the shim's file, and by the marks in the scripts that the managers write.
func (s shim) isVersionManager() bool {
	if regexp.MustCompile(`[/\\]\.?(tfenv|tofuenv|tenv|asdf|mise)([/\\]|$)`).MatchString(s.target) {
		return true
	}
	f, err := os.Open(s.target)
	if err != nil {
		return false
	}
	defer f.Close()
	start, _ := io.ReadAll(io.LimitReader(f, 8<<10))
	return regexp.MustCompile(`# asdf-plugin:|(TFENV|TOFUENV)_ROOT`).Match(start)
}

// besideWrapper returns the engine that setup-terraform or setup-opentofu moved aside for its wrapper at path,
// or else path. That wrapper passes on no signal, and copies all output, secrets included, to GITHUB_OUTPUT.
func besideWrapper(path string) string {
	target, _ := filepath.EvalSymlinks(path)
	if info, err := os.Stat(target); err != nil || isEngine(target, info.Size()) {
		return path
	}
	if engine, err := exec.LookPath(target + "-bin"); err == nil {
		return engine
	}
	return path
}
