package sandbox

import (
	"context"
	"os"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/exec/engine"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/exec/supervisor"
)

// A Watched is a private directory of a runner that is no sandbox. The supervisor runs that runner's commands,
// so that they stop gently if the owner dies, and then removes the directory.
type Watched struct {
	supervisor *supervisor.Client
	dir        string
}

// Watch hands a directory to the supervisor.
func Watch(ctx context.Context, dir string) (*Watched, error) {
	client, err := supervisor.Connect()
	if err == nil {
		_, err = opWatchDir.Call(ctx, client, dir)
	}
	return &Watched{client, dir}, err
}

// Launch runs a command in the supervisor. It is an [engine.Launcher].
func (w *Watched) Launch(ctx context.Context, p engine.Process) (engine.Exit, error) {
	return opLaunchPlain.Call(ctx, w.supervisor, p)
}

// Close removes the directory.
func (w *Watched) Close() error {
	err := os.RemoveAll(w.dir)
	if w.supervisor != nil {
		_, _ = opDetach.Call(context.Background(), w.supervisor, w.dir) // one that has died needs no word
	}
	return err
}
