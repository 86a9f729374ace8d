// Package engine runs one Terraform or OpenTofu command.
//
// Init goes through terraform-exec. Commands that hold the state run on a tether instead,
// because terraform-exec has its child killed when the parent dies, which loses state.
package engine

import (
	"cmp"
	"context"
	"maps"
	"runtime"
	"slices"
	"strconv"

	"github.com/hashicorp/go-version"
)

// Terraform holds the fixed settings from which each process is built.
type Terraform struct {
	Binary  string
	Version *version.Version
	Tofu    bool
	Dir     string
	Env     map[string]string // the whole environment
	VarFile string            // given to init, for variables in module sources and backends

	Launcher Launcher // runs every command but init; the default is [Launch]
}

// Parallelism returns the flag for n operations at once, or for Terraform's default if n is 0.
func Parallelism(n int) string { return "-parallelism=" + strconv.Itoa(cmp.Or(n, 10)) }

// WithEnv returns a copy of tf with more environment variables set.
func (tf Terraform) WithEnv(more map[string]string) Terraform {
	env := make(map[string]string, len(tf.Env)+len(more))
	maps.Copy(env, tf.Env)
	maps.Copy(env, more)
	tf.Env = env
	return tf
}

// SocketRoot returns the temporary directory tmp, or /tmp if tmp leaves no room for the path of a Unix socket.
func SocketRoot(tmp string) string {
	if len(tmp) > 60 && runtime.GOOS != "windows" {
		return "/tmp"
	}
	return tmp
}

// Environ returns the environment in the form of [os.Environ].
func (tf Terraform) Environ() []string {
	const socketDir = "PLUGIN_UNIX_SOCKET_DIR" // where providers listen; the default is TMPDIR
	if root := SocketRoot(tf.Env["TMPDIR"]); root != tf.Env["TMPDIR"] && tf.Env[socketDir] == "" {
		tf = tf.WithEnv(map[string]string{socketDir: root})
	}
	env := make([]string, 0, len(tf.Env))
	for _, name := range slices.Sorted(maps.Keys(tf.Env)) {
		env = append(env, name+"="+tf.Env[name])
	}
	return env
}

// TakesVarsOnApply reports whether variables may be given beside a saved plan,
// which came with ephemeral values.
func (tf Terraform) TakesVarsOnApply() bool { return tf.since(11) || !tf.Tofu && tf.since(10) }

// TakesVarsOnShow reports whether commands that only read, such as show, accept variables.
// They do from the version that allows variables in module sources.
func (tf Terraform) TakesVarsOnShow() bool { return tf.since(15) || tf.Tofu && tf.since(8) }

// WithVars completes the start of such a command with the variable file, where it is accepted.
func (tf Terraform) WithVars(args ...string) []string {
	if tf.TakesVarsOnShow() {
		return append(args, "-var-file="+tf.VarFile)
	}
	return args
}

func (tf Terraform) since(minor int) bool {
	v := tf.Version.Segments()
	return v[0] > 1 || v[1] >= minor
}

// Capture runs a command that has no progress to report, and returns what it printed.
func (tf Terraform) Capture(ctx context.Context, args ...string) ([]byte, error) {
	exit, err := tf.launch(ctx, args, "")
	if err != nil {
		return nil, failure(ctx, args[0], err, nil, string(exit.Stderr))
	}
	return exit.Stdout, nil
}
