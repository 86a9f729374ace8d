// Package schemacache speeds up commands that only read, in a directory that Terraform's own init has prepared.
//
// Left to itself, every command checksums each provider's package, and all but the simplest start it
// and decode its whole schema. Here Terraform attaches to a proxy that has the checksum and the schema
// on disk, cuts the schema down to the types in use, and starts a new process only for a call that needs one.
package schemacache

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/exec/engine"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers/initcache"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/statefile"
)

// An Attachment serves the providers of one plan, show or state pull. The zero one serves none.
type Attachment struct {
	host    *providers.Host
	sockets string
}

// Attach returns tf attached to the providers in dataDir, with the schemas of the types in usage.
// That is called only if there is a provider to serve, and may return nil for all types. Sockets go below tmp.
//
// Whatever goes wrong, Attach returns tf as it is, and Terraform then meets the fault and explains it.
// The caller must close the attachment.
func Attach(ctx context.Context, tf engine.Terraform, dataDir, tmp string, usage func() *providers.Usage) (engine.Terraform, Attachment) {
	// Windows has no modes to guard a socket, and a provider's log goes to whoever started it.
	if runtime.GOOS == "windows" || tf.Env["TF_LOG"]+tf.Env["TF_LOG_PROVIDER"] != "" {
		return tf, Attachment{}
	}
	installed, err := initcache.Installed(ctx, tf, dataDir)
	if err != nil || len(installed) == 0 {
		return tf, Attachment{}
	}
	a := Attachment{}
	env, err := a.start(ctx, tmp, providers.Options{Dir: tf.Dir, Env: tf.Env, Tofu: tf.Tofu, Installed: installed, Usage: usage(), Warm: true, Fresh: true, Once: true})
	if err != nil {
		_ = a.Close() // the first error is the one that counts
		return tf, Attachment{}
	}
	return tf.WithEnv(env), a
}

func (a *Attachment) start(ctx context.Context, tmp string, o providers.Options) (env map[string]string, err error) {
	if len(tmp) > 39 { // a provider's socket lies three levels down, and its path may have 104 bytes
		tmp = "/tmp"
	}
	if a.sockets, err = os.MkdirTemp(tmp, "tfrunner"); err != nil {
		return nil, err
	}
	o.SocketDir = a.sockets
	o.StatePath = filepath.Join(a.sockets, "no-state") // the usage has the state's types, and without a path no schema is cut down
	if a.host, err = providers.Start(ctx, o); err != nil {
		return nil, err
	}
	return a.host.Env()
}

// Host returns what serves the providers, or nil.
func (a Attachment) Host() *providers.Host { return a.host }

// Report returns what the proxies have learned since the last call.
func (a Attachment) Report() providers.Report { return a.host.Report() }

// Close stops the providers.
func (a Attachment) Close() (err error) {
	if a.host != nil {
		err = a.host.Close()
	}
	return errors.Join(err, os.RemoveAll(a.sockets))
}

// NoTypes is the usage of a command that needs no schema, such as state pull.
func NoTypes() *providers.Usage { return new(providers.Usage) }

var typeName = regexp.MustCompile(`[\pL_][\pL\d_-]*`)

// TypesIn returns the usage for showing a saved plan: the types in its states, and every word of its
// configuration, since too many do no harm. It returns nil if the plan cannot be read, as when it is encrypted.
func TypesIn(savedPlan []byte) *providers.Usage {
	archive, err := zip.NewReader(bytes.NewReader(savedPlan), int64(len(savedPlan)))
	if err != nil {
		return nil
	}
	names := map[string]bool{}
	for _, file := range archive.File {
		isState := strings.HasPrefix(file.Name, "tfstate")
		if !isState && !strings.HasPrefix(file.Name, "tfconfig/") {
			continue
		}
		data, err := fs.ReadFile(archive, file.Name)
		var state statefile.State
		if err == nil && isState {
			state, err = statefile.Parse(data)
			data = []byte(strings.Join(state.Types(), " "))
		}
		if err != nil {
			return nil
		}
		for _, word := range typeName.FindAll(data, -1) {
			names[string(word)] = true
		}
	}
	return &providers.Usage{Names: names}
}
