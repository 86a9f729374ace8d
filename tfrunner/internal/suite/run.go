// Package suite runs the engine's test command in a sandbox, and reads its output. The verdicts
// are the engine's, but for those of the rules and about made-up values.
package suite

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/hashicorp/go-version"
	"golang.org/x/sync/errgroup"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/exec/engine"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sandbox"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/text/suggest"
	"github.com/terraformrunner/terraform-runner/tfrunner/rules"
)

var (
	firstWithTest            = version.Must(version.NewVersion("1.6"))
	firstWithTestParallelism = version.Must(version.NewVersion("1.12")) // of Terraform; OpenTofu has no such flag
)

// Options are the fields of tfrunner.Suite.
type Options struct {
	Directory    string
	Parallel     int
	ParallelReal bool
	Rules        *rules.Gate
	Plans        bool
	MockedOnly   bool
}

// A Job is one run of some test files, in an initialized sandbox.
type Job struct {
	Options
	Files []*source.TestFile

	Sandbox     *sandbox.Sandbox
	Module      sandbox.Module
	Tree        *source.Tree // with the installed modules
	Terraform   engine.Terraform
	Parallelism int

	Variables Variables
	VarFile   string // holds Variables.File

	Coverage *Coverage
	Observer Observer
}

// An Observer is told of a job's progress, one thing at a time.
type Observer interface {
	FileStarted(file Result)
	RunFinished(file, run Result)
	FileFinished(file Result)
	// Log takes a line of the engine's output.
	Log(text string)
	// Mask returns text without the secrets, and Secrets returns all that are known by now.
	Mask(text string) string
	Secrets() []string
}

// An Outcome is how a job ended. Nothing in it is masked yet, but for the plans.
type Outcome struct {
	Files []*FileResult // by name
	// Failure is that of one command, since a fault in the configuration is in each one's.
	// It is Judged if the files' verdicts account for it.
	Failure error
	Judged  bool
	// Refused tells of a call that was kept from a real provider.
	Refused error
}

// Choose returns the named files of a tree's suite, or all. The engine of that version must be able to run them.
func Choose(tree *source.Tree, names []string, engineVersion *version.Version) ([]*source.TestFile, error) {
	switch {
	case engineVersion.Core().LessThan(firstWithTest):
		return nil, fmt.Errorf("cannot run test files; they need version %s or later", firstWithTest.Original())
	case len(tree.Suite.Files) == 0:
		return nil, fmt.Errorf("finds no test file in the module or its directory %q", tree.Suite.Dir)
	}
	for _, name := range names {
		if known := Names(tree); !slices.Contains(known, name) {
			return nil, fmt.Errorf("finds no test file %q%s", name, suggest.Hint(name, known))
		}
	}
	return slices.DeleteFunc(slices.Clone(tree.Suite.Files), func(f *source.TestFile) bool {
		return len(names) > 0 && !slices.Contains(names, f.Name)
	}), nil
}

// Names returns those of a tree's test files, of which there may be none.
func Names(tree *source.Tree) (names []string) {
	if tree.Suite != nil {
		for _, f := range tree.Suite.Files {
			names = append(names, f.Name)
		}
	}
	return names
}

// A command is one process of the engine.
type command struct {
	terms        sandbox.Terms
	results      *Results
	refused, err error
}

// Run runs the files. The error is for a job that could not start.
func (j Job) Run(ctx context.Context) (o Outcome, _ error) {
	commands, err := j.divide()
	if err == nil {
		err = j.Sandbox.Arm(ctx, j.Module, j.Terraform)
	}
	if err != nil {
		return o, err
	}
	if j.verbose() {
		defer j.Sandbox.Mocks().KeepHistory()()
	}
	public := j.publicValues()
	var observing sync.Mutex
	var running errgroup.Group
	running.SetLimit(j.Parallel)
	for i, c := range commands {
		running.Go(func() error {
			line := j.commandLine(c.results, filepath.Join(j.Sandbox.Scratch(), fmt.Sprintf("test-%d.log", i)), &observing)
			c.refused, c.err = j.Sandbox.Test(ctx, j.Terraform.WithEnv(j.Variables.Env), line, c.terms, public)
			_ = os.Remove(line.Log) // else it goes with its directory
			return nil
		})
	}
	_ = running.Wait() // each command keeps its error

	for _, c := range commands {
		judged, failure := c.results.finish(ctx, c.err)
		if failure != nil && (o.Failure == nil || o.Judged && !judged) {
			o.Failure, o.Judged = failure, judged
		}
		if o.Refused = cmp.Or(o.Refused, c.refused); c.results.Started() {
			o.Files = append(o.Files, c.results.Files...)
		}
	}
	slices.SortFunc(o.Files, func(a, b *FileResult) int { return cmp.Compare(a.Name, b.Name) })
	for _, f := range o.Files {
		j.explain(f)
		j.judge(f)
	}
	return o, nil
}

// divide deals the files out to commands. Those of one command run on the same terms.
func (j Job) divide() (commands []*command, _ error) {
	terms, files := map[string]sandbox.Terms{}, map[string][]*source.TestFile{}
	for _, f := range j.Files {
		t, err := j.Sandbox.TermsFor(j.Module, f, sandbox.TestOptions{InTurn: !j.ParallelReal, MockedOnly: j.MockedOnly})
		if err != nil {
			return nil, fmt.Errorf("cannot run %s: %w", f.Name, err)
		}
		key := fmt.Sprint(t)
		terms[key], files[key] = t, append(files[key], f)
	}
	for _, key := range slices.Sorted(maps.Keys(terms)) {
		for _, share := range Schedule(files[key], j.Parallel) {
			commands = append(commands, &command{terms: terms[key], results: newResults(share, j.Observer, j.Coverage, j.verbose())})
		}
	}
	return commands, nil
}

func (j Job) wantsPlans() bool { return j.Plans || j.Rules != nil }

// doubtsAssertions reports whether an assertion, or a condition of a module, could pass on what one of the sandbox's mocks makes up.
func (j Job) doubtsAssertions() bool {
	if len(j.Sandbox.Mocked())+len(j.Variables.MadeUp) == 0 {
		return false
	}
	for m := range j.Tree.Modules() {
		if slices.ContainsFunc(m.Blocks, func(b *source.Block) bool { return b.Type != "variable" && hasCondition(b) }) {
			return true
		}
	}
	return slices.ContainsFunc(j.Files, func(f *source.TestFile) bool { return hasCondition(f.Block) })
}

func hasCondition(b *source.Block) bool {
	return b.Attrs["condition"] != nil || slices.ContainsFunc(b.Blocks, hasCondition)
}

func (j Job) verbose() bool { return j.wantsPlans() || j.doubtsAssertions() || j.Coverage != nil }

func (j Job) commandLine(results *Results, log string, observing *sync.Mutex) engine.Command {
	c := engine.Command{Args: []string{"test", "-json", "-no-color", "-test-directory=" + j.Directory, "-var-file=" + j.VarFile}, Log: log}
	if tf := j.Terraform; j.Parallelism > 0 && !tf.Tofu && !tf.Version.Core().LessThan(firstWithTestParallelism) {
		c.Args = append(c.Args, engine.Parallelism(j.Parallelism))
	}
	if j.verbose() {
		c.Args = append(c.Args, "-verbose")
	}
	for _, f := range results.Files {
		c.Args = append(c.Args, "-filter="+filepath.FromSlash(f.Name))
	}
	c.OnMessage = func(m engine.Message) {
		observing.Lock()
		defer observing.Unlock()
		if m.Diagnostic == nil && m.Text != "" {
			j.Observer.Log(m.Text)
		}
		results.Add(Parse(m))
	}
	c.Expected = func(m engine.Message) bool { return results.Expected(Parse(m)) }
	return c
}

// publicValues returns the strings in the variables that are no secrets.
func (j Job) publicValues() []string {
	values := slices.AppendSeq(strings.Split(string(j.Variables.File), `"`), maps.Values(j.Variables.Env))
	return slices.DeleteFunc(values, func(value string) bool { return j.Observer.Mask(value) != value })
}

// finish settles the results of a command that ended with err. It returns the command's failure, and whether the verdicts account for it.
func (r *Results) finish(ctx context.Context, err error) (judged bool, failure error) {
	if !r.Started() {
		return false, cmp.Or(err, errors.New("the engine's test command ended without running a file"))
	}
	exit, _ := errors.AsType[*engine.Error](err)
	if exit != nil {
		exit.Diagnostics = r.Loose // the files hold the others
	} else { // they are warnings about the configuration
		r.Files[0].Diagnostics = slices.Concat(r.Loose, r.Files[0].Diagnostics)
	}
	for i, f := range r.Files {
		if i == r.current && !f.judged || !f.Failed() && engine.HasError(f.Diagnostics) {
			f.Status = Errored
		}
	}
	if err == nil && !r.Judged {
		return false, errors.New("the engine's test command ended without a verdict")
	}
	judged = exit != nil && r.Judged && ctx.Err() == nil && exit.Output == "" && !engine.HasError(r.Loose)
	return judged && slices.ContainsFunc(r.Files, (*FileResult).Failed), err
}
