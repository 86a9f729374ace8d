// Package git runs Git.
package git

import (
	"bytes"
	"context"
	"fmt"
	"os/exec"
	"slices"
	"strings"
)

// Redirections are the variables by which Git, in a hook, is sent to the caller's repository from any directory.
var Redirections = []string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY"}

// Run runs Git on the repository around dir, whatever the environment says, and returns what it prints. The input may be nil.
func Run(ctx context.Context, dir string, input []byte, args ...string) ([]byte, error) {
	return run(ctx, dir, nil, input, args)
}

func run(ctx context.Context, dir string, env []string, input []byte, args []string) ([]byte, error) {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir, cmd.Stdin, cmd.Stderr = dir, bytes.NewReader(input), &stderr
	cmd.Env = slices.DeleteFunc(cmd.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(Redirections, name)
	})
	cmd.Env = append(cmd.Env, env...)
	out, err := cmd.Output()
	if err != nil && stderr.Len() > 0 {
		err = fmt.Errorf("%w: %s", err, bytes.TrimSpace(stderr.Bytes()))
	}
	if err != nil {
		return nil, fmt.Errorf("git %s: %w", args[0], err)
	}
	return out, nil
}

// Line is [Run] for a command that prints one line.
func Line(ctx context.Context, dir string, args ...string) (string, error) {
	out, err := Run(ctx, dir, nil, args...)
	return strings.TrimSuffix(string(out), "\n"), err
}

// Names is [Run] for a command that prints paths, and is given -z.
func Names(ctx context.Context, dir string, args ...string) ([]string, error) {
	out, err := Run(ctx, dir, nil, args...)
	return strings.FieldsFunc(string(out), func(r rune) bool { return r == 0 }), err
}

// Commit returns the commit that ref, a user's text, names in the repository around dir.
func Commit(ctx context.Context, dir, ref string) (string, error) {
	commit, err := Line(ctx, dir, "rev-parse", "--verify", "--quiet", "--end-of-options", ref+"^{commit}")
	if err != nil {
		return "", fmt.Errorf("find the commit %q, which may have to be fetched: %w", ref, err)
	}
	return commit, nil
}

// Export writes a commit's files below dest as a checkout would, for the repository whose work tree is top.
// It uses an index of its own, which it leaves beside dest.
func Export(ctx context.Context, top, commit, dest string) error {
	env := []string{"GIT_INDEX_FILE=" + dest + ".index"}
	_, err := run(ctx, top, env, nil, []string{"read-tree", "--no-sparse-checkout", commit})
	if err == nil {
		_, err = run(ctx, top, env, nil, []string{"checkout-index", "--all", "--prefix=" + dest + "/"})
	}
	return err
}
