package tfrunner

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sandbox"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

// SweepOptions adjust a [Sweep]. The zero value destroys every sandbox that is neither live nor kept.
type SweepOptions struct {
	// DryRun only lists.
	DryRun bool
	// IDs picks sandboxes, by ID or Name. A kept one that is picked is destroyed.
	IDs []string
	// Forget deletes the picked sandboxes and their state, and leaves their objects alive.
	Forget bool
	// SameAccount destroys under other credentials, even if the providers cannot show the account to be the same.
	SameAccount bool

	// Vars gives ephemeral variables again, since they are never stored. TF_VAR_ does too.
	Vars []tfvars.Source
	// Providers take the place of those that a dead process served.
	Providers []Provider

	// Env, Logger and OnEvent are as in [Config].
	Env     map[string]string
	Logger  *slog.Logger
	OnEvent func(Event)
}

// A SweepStatus is what a sweep did about a sandbox.
type SweepStatus string

// The statuses.
const (
	SweepLive      SweepStatus = "live" // its owner is running, so it was skipped
	SweepKept      SweepStatus = "kept" // likewise skipped
	SweepDead      SweepStatus = "dead" // a dry run would destroy it
	SweepDestroyed SweepStatus = "destroyed"
	SweepForgotten SweepStatus = "forgotten"
	SweepFailed    SweepStatus = "failed"
)

// Swept is a sweep's report on one sandbox.
type Swept struct {
	ID      string
	Name    string
	Source  string // where its module came from
	Created time.Time
	Status  SweepStatus
	Objects []Object // alive when the sweep came to it
	Err     error    // why it failed; or, for one destroyed, a [*LeakError] that names orphans
}

// Sweep destroys what the sandboxes of dead processes have left, the newest first. It waits for
// supervisors that are at work, and is safe to run twice at once. Under other credentials than a sandbox
// had, it goes on only if the providers show the account to be the same. The error joins those of the reports.
func Sweep(ctx context.Context, o SweepOptions) ([]Swept, error) {
	if o.Forget && len(o.IDs) == 0 {
		return nil, errors.New("name the sandboxes to forget")
	}
	env, err := sandbox.Env(o.Env)
	if err != nil {
		return nil, err
	}
	maps.DeleteFunc(env, func(name, _ string) bool { return strings.HasPrefix(name, "TF_VAR_") }) // it would displace the defaults that a sandbox was applied with
	entries, err := sandbox.Pick(o.IDs)
	if err != nil {
		return nil, err
	}
	sweep := sandbox.Sweep{
		Options: sandbox.Options{Env: env, Served: served(o.Providers), SameAccount: o.SameAccount, CloseTimeout: defaultCloseTimeout},
		DryRun:  o.DryRun, Picked: len(o.IDs) > 0, Forget: o.Forget, Vars: append(slices.Clone(o.Vars), tfvars.Env(o.Env)),
	}

	var reports []Swept
	for _, entry := range entries {
		if ctx.Err() != nil {
			return reports, errors.Join(err, ctx.Err())
		}
		obs := newObserver(Config{Env: o.Env, Logger: o.Logger, OnEvent: o.OnEvent})
		sweep.Observer = teardownObserver{obs, obs.failure}
		if visit, worth := sweep.Visit(ctx, entry); worth {
			report := Swept{
				ID: entry.ID, Name: entry.Record.Name, Source: entry.Record.Source, Created: entry.Record.Created,
				Status: SweepStatus(visit.Status), Objects: obs.objects(visit.Objects), Err: obs.leakError(entry.ID, visit.Err),
			}
			reports = append(reports, report)
			err = errors.Join(err, report.Err)
		}
	}
	return reports, err
}
