package providers

import (
	"context"
	"encoding/json"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers/helm"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers/wire"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sandbox/journal"
)

// This file keeps what Helm's uninstall will leave of a release in the journal, as an object that no state has.

func (p *proxy) cluster(c call) helm.Cluster {
	return helm.Cluster{Provider: p.looker(c), Dir: filepath.Dir(p.listener.Addr().String())}
}

func (p *proxy) leftoversSnapshot(l *helm.Leftovers) journal.Snapshot {
	state, _ := json.Marshal(l) // plain data
	return journal.Snapshot{Provider: p.address, Type: helm.LeftoversType, State: state}
}

// withLeftovers calls change with those that the journal has under a number, and stores what it makes of them.
func (p *proxy) withLeftovers(c call, seq int, change func(*helm.Leftovers) error) error {
	p.leftovers.Lock()
	defer p.leftovers.Unlock()
	l := new(helm.Leftovers)
	if err := json.Unmarshal(p.journal.Get(seq).State, l); err != nil {
		return err
	}
	err := change(l)
	if p.journal.Found(seq, p.leftoversSnapshot(l), c.conn.digest()); !l.Exist() {
		p.journal.Lost(seq, journal.Gone)
	}
	return err
}

// watchInstall puts a release's leftovers in the journal before it is installed. It returns next, with a survey after it.
func (p *proxy) watchInstall(ctx context.Context, c call, next handler, planned journal.Snapshot) (handler, error) {
	l, err := p.cluster(c).Watch(ctx, planned.State)
	if err == nil && !p.isInstalled(l.ID) { // the look has only the provider's word, which it also gives when it cannot ask the cluster
		err = p.cluster(c).ConfirmGone(ctx, planned.State)
	}
	if err != nil {
		return nil, err
	}
	seq, err := p.journal.Begin(p.leftoversSnapshot(l), c.conn.digest(), journal.Absent)
	if err != nil {
		return nil, err
	}
	p.journal.Found(seq, p.leftoversSnapshot(l), c.conn.digest())
	return func(ctx context.Context, c call) (wire.Message, error) {
		response, err := next(ctx, c)
		if failure := response.Err(applyDiagnostics); failure != nil && strings.Contains(failure.Error(), "cannot re-use a name") { // another was quicker
			p.journal.Lost(seq, journal.Gone)
		} else if p.cluster(c).Survey(ctx, l) == nil { // or else teardown does
			_ = p.withLeftovers(c, seq, func(stored *helm.Leftovers) error { *stored = *l; return nil })
		}
		return response, err
	}, nil
}

// leftoversUnder returns all that a call's provider block has had, newest first. It has none if its cluster is the sandbox's own.
func (p *proxy) leftoversUnder(c call) []journal.Object {
	sameBlock := p.sameBlock(c)
	all := p.journal.Objects(func(o journal.Object) bool { return o.Type == helm.LeftoversType && sameBlock(o.Config) })
	slices.Reverse(all)
	return all
}

// precedes returns a test for the leftovers of a release, and of earlier ones of its name.
func precedes(release journal.Object) func(journal.Object) bool {
	id := helm.ID(release.State)
	return func(o journal.Object) bool { return o.Seq < release.Seq && o.ID == id }
}

// followHelm surveys a release's leftovers after each upgrade, and after its uninstall. In a teardown it then deletes
// all that it can, since Terraform may destroy the cluster next.
func (p *proxy) followHelm(ctx context.Context, c call, next handler) (wire.Message, error) {
	if c.method != wire.ApplyChange || c.creates() || c.request.Text(typeField) != helm.ReleaseType {
		return next(ctx, c)
	}
	release, _ := p.find(c)
	all, cluster := p.leftoversUnder(c), p.cluster(c)
	i := slices.IndexFunc(all, precedes(release))
	if i < 0 || !release.Alive() {
		return next(ctx, c)
	}

	if err := p.withLeftovers(c, all[i].Seq, func(l *helm.Leftovers) error {
		err := cluster.Survey(ctx, l) // while the release has its record
		l.Stale = l.Stale || !c.deletes() || len(l.Expected) > 0
		return err
	}); err != nil {
		return refuseChange(c, "Release not changed", "What it has made is not known: "+err.Error()), nil //nolint:nilerr // Terraform gets it as a diagnostic
	}
	response, err := next(ctx, c)

	// The teardown comes back to what fails here.
	_ = p.withLeftovers(c, all[i].Seq, func(l *helm.Leftovers) error {
		l.Stale = l.Stale || len(l.Expected) > 0
		return cluster.Survey(ctx, l)
	})
	for _, o := range all {
		if c.deletes() && p.journal.tearingDown.Load() && p.journal.Get(o.Seq).Alive() && (o.ID == all[i].ID || !p.isInstalled(o.ID)) {
			_ = p.withLeftovers(c, o.Seq, func(l *helm.Leftovers) error { return cluster.Remove(ctx, l) })
		}
	}
	return response, err
}

// doubtHelm checks the provider's word that a release is gone, which it also gives when it cannot ask the cluster.
func (p *proxy) doubtHelm(ctx context.Context, c call, next handler) (wire.Message, error) {
	response, err := next(ctx, c)
	if c.method != wire.ReadResource && !c.deletes() || c.request.Text(typeField) != helm.ReleaseType ||
		err != nil || response.Err(c.method.Diagnostics()) != nil || !isNull(response.Get(applyNewState)) {
		return response, err
	}
	release, _ := p.find(c)
	if !release.Alive() || c.bound == nil || !slices.ContainsFunc(p.leftoversUnder(c), precedes(release)) {
		return response, nil
	}
	if err := p.cluster(c).ConfirmGone(ctx, release.State); err != nil {
		failure := wire.Failure("Release may be installed", "Its provider says that it is gone, but: "+err.Error())
		return wire.Message{}.With(applyNewState, c.request.Get(applyPrior)).With(c.method.Diagnostics(), failure), nil //nolint:nilerr // Terraform gets it as a diagnostic
	}
	return response, nil
}

// isInstalled reports whether the journal still has a release, given the id of its leftovers.
func (p *proxy) isInstalled(id string) bool {
	return len(p.journal.Objects(func(o journal.Object) bool {
		return o.Type == helm.ReleaseType && o.Alive() && helm.ID(o.State) == id
	})) > 0
}

// inClusterOf calls do with a provider block that is the one that made some leftovers, or differs only in its credentials.
func (p *proxy) inClusterOf(ctx context.Context, o journal.Object, do func(helm.Cluster, *helm.Leftovers) error) error {
	err := errUnseen
	for _, settings := range p.settingsFor(o) {
		d := p.newDirectClient()
		defer d.close()
		if d.configure(ctx, settings) != nil || !p.journal.SamePlace(o.Config)(d.conn.digest()) {
			continue
		}
		c := d.conn.newCall("", nil, nil)
		if err = p.withLeftovers(c, o.Seq, func(l *helm.Leftovers) error { return do(p.cluster(c), l) }); err == nil {
			break
		}
	}
	return errors.Join(err, ctx.Err())
}
