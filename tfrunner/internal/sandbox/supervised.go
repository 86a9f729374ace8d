package sandbox

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"sync"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/exec/engine"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/exec/supervisor"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/mock/mockset"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sandbox/ledger"
)

// This is the one thing that importing tfrunner does, and only in a process that was started as a supervisor.
func init() { supervisor.Main(newService) }

// none is the request or the result of an operation that has none. Gob cannot carry an empty struct.
type none bool

// An op is a method of the executor that an owner can call.
type op[Request, Result any] struct {
	name   string
	method func(*executor, context.Context, Request) (Result, error)
}

var (
	opConnect   = op[setup, none]{"connect", (*executor).connect}
	opHandOver  = op[handoverRequest, map[string]string]{"hand over", (*executor).handOver}
	opTest      = op[testRequest, tested]{"test", (*executor).test}
	opLaunch    = op[engine.Process, launched]{"launch", (*executor).launch}
	opArm       = op[[]byte, none]{"arm", (*executor).arm}
	opSettle    = op[bool, none]{"settle", (*executor).settle}
	opInventory = op[none, inventory]{"inventory", (*executor).takeInventory}
	opTearDown  = op[teardownRequest, inventory]{"tear down", (*executor).tearDown}
	opReread    = op[rereadRequest, reread]{"reread", (*executor).reread}
	opReset     = op[none, none]{"reset", (*executor).reset}
	opStop      = op[bool, none]{"stop", (*executor).stop}
)

// These are the supervisor's own operations.
const (
	opAttach      supervisor.Op[settings, none]              = "attach"
	opDetach      supervisor.Op[string, none]                = "detach"
	opWatchDir    supervisor.Op[string, none]                = "watch directory"
	opLaunchPlain supervisor.Op[engine.Process, engine.Exit] = "launch plain"
)

// An addressed is a request to the executor of the entry in Dir.
type addressed[Request any] struct {
	Dir     string
	Request Request
}

// call runs o on the sandbox's executor, wherever that is.
func (o op[Request, Result]) call(ctx context.Context, s *Sandbox, request Request) (Result, error) {
	if s.local != nil {
		return o.method(s.local, ctx, request)
	}
	return supervisor.Op[addressed[Request], Result](o.name).Call(ctx, s.supervisor, addressed[Request]{s.entry.Dir, request})
}

func (o op[Request, Result]) handler(v *service) supervisor.Handler {
	return supervisor.Op[addressed[Request], Result](o.name).Handle(func(ctx context.Context, a addressed[Request]) (result Result, err error) {
		v.mu.Lock()
		x := v.executors[a.Dir]
		v.mu.Unlock()
		if x == nil {
			return result, fmt.Errorf("the supervisor does not hold %s", a.Dir)
		}
		return o.method(x, ctx, a.Request)
	})
}

// A service is the supervisor's side: the executors of one owner's sandboxes.
type service struct {
	mu        sync.Mutex
	executors map[string]*executor // by the entry's directory
	dirs      map[string]bool      // private ones, to remove
}

func newService() supervisor.Service {
	v := &service{executors: map[string]*executor{}, dirs: map[string]bool{}}
	return supervisor.Service{OwnerDied: v.ownerDied, Finish: v.finish, Handlers: []supervisor.Handler{
		opAttach.Handle(v.attach), opDetach.Handle(v.detach), opWatchDir.Handle(v.watchDir), opLaunchPlain.Handle(engine.Launch),
		opConnect.handler(v), opHandOver.handler(v), opTest.handler(v), opLaunch.handler(v), opArm.handler(v), opSettle.handler(v),
		opInventory.handler(v), opTearDown.handler(v), opReread.handler(v), opReset.handler(v), opStop.handler(v),
	}}
}

func (v *service) attach(ctx context.Context, s settings) (none, error) {
	entry := ledger.At(s.Dir, s.Workspace)
	if err := entry.Supervise(ctx); err != nil {
		return false, err
	}
	x, err := newExecutor(entry, s)
	if err := errors.Join(err, entry.Load()); err != nil {
		return false, errors.Join(err, entry.Unlock())
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	v.executors[s.Dir] = x
	return false, nil
}

// detach forgets a sandbox or a private directory, which its owner is about to deal with.
func (v *service) detach(_ context.Context, dir string) (_ none, err error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if x := v.executors[dir]; x != nil {
		err = x.entry.Unlock()
	}
	delete(v.executors, dir)
	delete(v.dirs, dir)
	return false, err
}

func (v *service) watchDir(_ context.Context, dir string) (none, error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.dirs[dir] = true
	return false, nil
}

func (v *service) ownerDied() {
	v.mu.Lock()
	defer v.mu.Unlock()
	for _, x := range v.executors {
		x.ownerDied.Store(true)
	}
}

// finish closes every sandbox, each after those that need it.
func (v *service) finish() {
	for dir := range v.dirs {
		defer os.RemoveAll(dir) // a teardown may read a file in it
	}
	closed := map[string]chan struct{}{}
	for dir := range v.executors {
		closed[dir] = make(chan struct{})
	}
	var all sync.WaitGroup
	for dir, x := range v.executors {
		all.Go(func() {
			defer close(closed[dir])
			for other := range maps.Values(v.executors) {
				if slices.Contains(other.Needs, dir) {
					<-closed[other.Dir]
				}
			}
			closeAbandoned(x)
		})
	}
	all.Wait()
}

// closeAbandoned does what the owner's Close would have. It leaves whatever needs a report to a sweep.
func closeAbandoned(x *executor) {
	ctx, cancel := context.WithTimeout(context.Background(), x.CloseTimeout)
	defer cancel()
	if x.entry.Load() != nil {
		_, _ = x.stop(ctx, false)
		return
	}
	s := &Sandbox{entry: x.entry, local: x, abandoned: true, mocks: mockset.New(nil), options: Options{Env: x.Env, Keep: x.entry.Record.Keep != "", Observer: unobserved{}}}
	s.applied.Ephemeral = x.ephemeral
	_ = s.Close(ctx) // nobody is there to be told
}
