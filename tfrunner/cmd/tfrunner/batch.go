package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/urfave/cli/v3"

	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sys/fspath"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/text/console"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/text/junit"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfcover"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfrepo"
)

// batchFlags returns the flags of the commands that take many directories.
func batchFlags(parallelUsage string) []cli.Flag {
	return []cli.Flag{
		&cli.IntFlag{Name: "parallel", Usage: parallelUsage, HideDefault: true, Validator: positive},
		&cli.StringFlag{Name: "shard", Usage: "do only part `I/N` of the work, such as 2/5 on the second of five machines", Validator: func(text string) error {
			_, err := parseShard(text)
			return err
		}},
		changedFlag(),
		&cli.BoolFlag{Name: "v", Usage: "with several directories, print all output, and not only failures and warnings"},
		&cli.StringFlag{Name: "junit", Usage: "write all results to `FILE` as JUnit XML", TakesFile: true},
	}
}

// memoryPerSandbox is room for Terraform and a process or two of a provider as large as AWS's.
const memoryPerSandbox = 768 << 20

// defaultParallel allows two sandboxes for each core, since they often wait, or as many as fit in memory.
func defaultParallel() int {
	n := 2 * runtime.GOMAXPROCS(0)
	if memory, err := memlimit.ApplyFallback(memlimit.FromCgroup, memlimit.FromSystem)(); err == nil {
		n = int(min(uint64(n), memory/memoryPerSandbox))
	}
	return max(n, 1)
}

// A batch is the work of one command on its directories.
type batch struct {
	cmd      *cli.Command
	out      io.Writer
	progress *progress
	parallel int
	shard    shard
	alone    bool // one directory is named, so its output need not wait, and there is no table
	changes  *tfrepo.Changes
	tree     *tfrepo.Tree
	partial  bool // -shard or -changed leaves directories out, so what is of no use here may be of use in those
	jobs     []*job
}

// batched returns the action of a command that works on a batch, which starts empty. However the work ends, the file of -junit is written.
func batched(work func(context.Context, *batch) error) cli.ActionFunc {
	return func(ctx context.Context, cmd *cli.Command) (err error) {
		_, pattern := fspath.CutPattern(dirArgs(cmd)[0])
		b := &batch{
			cmd: cmd, out: cmd.Root().Writer, progress: newProgress(cmd.Root().ErrWriter),
			parallel: cmp.Or(cmd.Int("parallel"), defaultParallel()), alone: cmd.NArg() <= 1 && !pattern,
		}
		b.shard, _ = parseShard(cmd.String("shard")) // unset, or valid
		b.partial, b.tree = b.shard.count > 1, &tfrepo.Tree{}
		defer func() { _ = b.tree.Close() }() // what it has is in the system's temporary directory
		if cmd.String("junit") == "" {
			return work(ctx, b)
		}
		// The file is made first, so that a bad path costs no run and an old report cannot pass for this one.
		unwritten := writeFile(cmd.String("junit"), func(file io.Writer) error {
			err = work(ctx, b)
			return junit.Write(file, cmd.FullName(), b.junit(err))
		})
		if unwritten != nil {
			return errors.Join(err, fmt.Errorf("-junit: %w", unwritten))
		}
		return err
	}
}

// junit returns the suites of every job, and a case for the command's error if none of theirs has failed.
func (b *batch) junit(err error) (suites []junit.Suite) {
	for _, j := range b.jobs {
		suites = append(suites, j.junit()...)
	}
	if err == nil || slices.ContainsFunc(b.jobs, func(j *job) bool { return j.err != nil }) {
		return suites
	}
	whole := &job{dir: b.cmd.FullName(), err: err}
	if isVerdict(err) {
		whole.record(junit.Case{Name: "coverage", Status: junit.Failed, Message: "The coverage is below -covermin."})
	}
	return append(suites, whole.junit()...)
}

// open readies the Terragrunt units and stacks among dirs for sandboxes with the settings of cfg. The batch closes them.
func (b *batch) open(ctx context.Context, cfg tfrunner.Config, dirs []tfrepo.Dir) ([]tfrepo.Dir, error) {
	tree, err := tfrepo.Open(ctx, cfg, dirs, b.cmd.Bool("plan-only"))
	if err != nil {
		return nil, err
	}
	b.tree, b.alone = tree, b.alone && len(tree.Dirs) == 1
	return tree.Dirs, nil
}

// add adds a job for each directory.
func (b *batch) add(dirs []tfrepo.Dir) {
	for _, d := range dirs {
		b.jobs = append(b.jobs, &job{dir: d.Path, found: d, skipped: d.Skip})
	}
}

// dirs returns the directories of the jobs, each skipped if its job is, and the jobs by their paths.
func (b *batch) dirs() (dirs []tfrepo.Dir, jobs map[string]*job) {
	jobs = map[string]*job{}
	for _, j := range b.jobs {
		d := j.found
		d.Path, d.Skip = j.dir, j.skipped
		dirs, jobs[j.dir] = append(dirs, d), j
	}
	return dirs, jobs
}

// pending returns the jobs that are not skipped.
func (b *batch) pending() []*job {
	return slices.DeleteFunc(slices.Clone(b.jobs), func(j *job) bool { return j.skipped != "" })
}

// keepShard drops the jobs of other shards. The first shard lists the skipped directories.
func (b *batch) keepShard() {
	dirs, jobs := b.dirs()
	b.jobs = nil
	for _, d := range b.shard.pickDirs(dirs) {
		b.jobs = append(b.jobs, jobs[d.Path])
	}
	if len(b.pending()) == 0 {
		b.progress.printf("This shard has no work: there are more shards than directories.")
	}
}

// run does work for each job that is not skipped, in the order of their dependencies. Once ctx ends, no other starts.
func (b *batch) run(ctx context.Context, work func(context.Context, *job) error) {
	dirs, jobs := b.dirs()
	if b.alone {
		tfrepo.Each(dirs, 1, func(turn *tfrepo.Turn) {
			j := jobs[turn.Path]
			j.out, j.progress = b.out, b.progress
			b.do(ctx, j, turn, work)
		})
		return
	}

	done, total := 0, len(b.pending())
	stop := b.progress.start(fmt.Sprintf("0 of %d done", total))
	defer stop()
	var printing sync.Mutex
	tfrepo.Each(dirs, b.parallel, func(turn *tfrepo.Turn) {
		j := jobs[turn.Path]
		if ctx.Err() != nil {
			j.err = fmt.Errorf("%w: %w", errNotStarted, context.Cause(ctx))
			return
		}
		var output bytes.Buffer
		j.out, j.progress = &output, &jobProgress{dir: j.dir, shared: b.progress, out: &output, summary: &j.summary}
		b.progress.begin(j.dir, "started")
		b.do(ctx, j, turn, work)

		printing.Lock()
		defer printing.Unlock()
		done++
		b.progress.rename("", fmt.Sprintf("%d of %d done", done, total))
		b.progress.end(j.dir, j.outcome().color, fmt.Sprintf("%s in %s (%d of %d)", j.outcome().word, elapsed(j.elapsed), done, total))
		b.progress.aside(func() { b.print(j, b.shown(j, output.String())) })
	})
}

func (b *batch) do(ctx context.Context, j *job, turn *tfrepo.Turn, work func(context.Context, *job) error) {
	if j.turn, j.skipped, j.err = turn, turn.Skip, turn.Err; j.skipped != "" || j.err != nil {
		return
	}
	started := time.Now()
	j.err = work(ctx, j)
	j.elapsed += time.Since(started)
}

// shown returns as much of a job's output as is wanted.
func (b *batch) shown(j *job, output string) string {
	if b.cmd.Bool("v") || j.notable || j.err != nil && !j.summarized {
		return output
	}
	return j.summary.String()
}

// print writes all that a job had to say in one piece.
func (b *batch) print(j *job, output string) {
	if j.outcome() == errored {
		output += console.Lines(j.err.Error()) + "\n"
	}
	if output != "" {
		fmt.Fprintf(b.out, "%s\n%s\n", console.PainterFor(b.out).Paint(console.Bold, "── "+console.Line(j.dir)), output)
	}
}

// finish writes the table, and returns the command's error.
func (b *batch) finish() error {
	var unwritten error
	if !b.alone {
		_, unwritten = io.WriteString(b.out, jobTable(b.jobs, console.PainterFor(b.out)))
	} else if len(b.jobs) == 1 && b.jobs[0].outcome() == skipped && b.partial {
		b.progress.printf("Skipped: %s.", b.jobs[0].skipped)
	}

	var errs []error
	for _, j := range b.jobs {
		switch {
		case j.outcome() != errored:
		case b.alone:
			errs = append(errs, j.err)
		case !errors.Is(j.err, errNotStarted) || len(errs) == 0:
			errs = append(errs, fmt.Errorf("%s: %w", j.dir, j.err))
		}
	}
	if err := errors.Join(append(errs, unwritten)...); err != nil {
		return err
	}
	if i := slices.IndexFunc(b.jobs, func(j *job) bool { return j.outcome() == failed }); i >= 0 {
		return b.jobs[i].err
	}
	return nil
}

// reportCoverage is the function of that name, unless -changed has left nothing to measure.
func (b *batch) reportCoverage(profile *tfcover.Profile, outcome error) error {
	if b.changes != nil && len(b.pending()) == 0 {
		return outcome
	}
	return reportCoverage(b.cmd, profile, b.out, outcome)
}
