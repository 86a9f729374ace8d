package providers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers/helm"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers/look"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers/wire"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sandbox/journal"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/text/setting"
)

// This file finds out whose an object is, by a look before its create and another after one that failed.

// Neighbours are the other sandboxes of this user.
type Neighbours interface {
	// Reserve waits until none of them is creating an object of a name, and keeps them from it until release is called.
	Reserve(provider, name string) (release func())
	// Find describes one whose journal passes the test, or returns "".
	Find(test func(*journal.Journal) bool) string
}

// A verdict is what was found out before a create.
type verdict struct {
	before journal.Before
	doubt  string // why the object may not be the sandbox's own, as a sentence
}

// nameTaken matches the failure of a create that someone else was quicker with.
var nameTaken = regexp.MustCompile(`(?i)already|exists|duplicate|conflict|in use|re-use|\b409\b`)

func (p *proxy) recordCreate(ctx context.Context, c call, next handler) (wire.Message, error) {
	planned, err := p.snapshot(c.request.Text(typeField), c.request.Get(applyPlanned), nil, nil)
	if err != nil {
		return nil, err
	}
	var v verdict
	if !look.Skips(planned.Type) {
		t, err := p.looker(c).Target(planned.Type, planned.State)
		if err != nil {
			return nil, err
		}
		if v.before = journal.Child; !p.hangsFromOurs(c, t) {
			if len(t.Names()) > 0 {
				defer p.journal.Neighbours.Reserve(p.address, t.String())()
			}
			v = p.lookBefore(ctx, c, t)
		}
	}
	switch {
	case v.before == journal.Present && !p.journal.AllowImports:
		return refuseChange(c, "Object is not the sandbox's own", v.doubt+" A create could overwrite it, and teardown would then destroy it. "+
			"Use another name or account, or set "+setting.AllowImports+" to apply over it and leave it alive."), nil
	case c.bound.stopped.Load():
		return refuseChange(c, "Create refused", "The command was interrupted."), nil
	}

	if planned.Type == helm.ReleaseType && v.before != journal.Present && !p.isOnOurServer(c) {
		if next, err = p.watchInstall(ctx, c, next, planned); err != nil {
			return refuseChange(c, "Create refused", "Teardown could not tell what the release leaves: "+err.Error()), nil
		}
	}
	seq, err := p.journal.Begin(planned, c.conn.digest(), v.before)
	if err != nil {
		return refuseChange(c, "Create refused", err.Error()), nil
	}
	start := time.Now()
	response, err := p.create(ctx, c, next, seq)
	if err != nil {
		return nil, err
	}
	v.doubt = cmp.Or(v.doubt, p.disownIfOlder(p.journal.Get(seq), start))
	report := wire.Failure
	if p.journal.AllowImports {
		report = wire.Warning
	}
	if v.doubt != "" {
		response = response.With(applyDiagnostics, report("Object is not the sandbox's own", v.doubt+" Teardown will leave it alive."))
	}
	return response, nil
}

// disownIfOlder spares an object that no look could vouch for, if its state shows it to be older than its create. It then says so.
func (p *proxy) disownIfOlder(o journal.Object, start time.Time) (doubt string) {
	if o.IsNew() || !o.Alive() || look.Skips(o.Type) {
		return ""
	}
	t, _ := p.namer().Target(o.Type, o.State) // as before the create
	made, older := t.MadeBefore(start)
	if !older {
		return ""
	}
	p.journal.Disown(o.Seq)
	return fmt.Sprintf("The %s was made at %s, so the create has taken over one that existed, and may have changed it.", t, made.Format(time.RFC3339))
}

// create passes on a create that the journal has begun, and records what comes of it.
func (p *proxy) create(ctx context.Context, c call, next handler, seq int) (wire.Message, error) {
	o := p.journal.Get(seq)
	sync := p.journal.Sync
	if look.Skips(o.Type) { // a crash of the machine can leave nothing of it
		sync = func() {}
	}
	sync()
	response, err := next(ctx, c)
	if err != nil {
		return nil, err
	}
	defer sync()
	now, err := p.applied(c, response)
	switch {
	case err != nil:
	case now.State != nil:
		p.journal.Found(seq, now, o.Config)
	case c.bound.stopped.Load(): // it may have given up on an object that exists, and can no longer look
	case o.IsNew():
		p.lookAfter(ctx, c, o, response.Err(applyDiagnostics))
	default:
		p.journal.Lost(seq, journal.Gone)
	}
	return response, err
}

// lookBefore finds out whether an object that hangs from none of the sandbox's is there already.
func (p *proxy) lookBefore(ctx context.Context, c call, t *look.Target) verdict {
	seen := p.looker(c).Find(ctx, t)
	if seen.Result == look.Absent {
		return verdict{before: journal.Absent}
	}
	sameBlock := p.sameBlock(c)
	var earlier journal.Before
	if p.holds(p.journal.Journal, t, func(o journal.Object) bool { // as with create_before_destroy, or a read that lags behind a delete
		_, justDeleted := c.conn.deleted.Load(o.Seq)
		earlier = o.Before
		return sameBlock(o.Config) && (o.Alive() || o.InDoubt() || justDeleted)
	}) {
		return verdict{before: earlier}
	}

	switch {
	case seen.Result == look.Present:
		doubt := fmt.Sprintf("The %s exists already.", t)
		if other := p.journal.Neighbours.Find(func(j *journal.Journal) bool {
			return p.holds(j, t, func(o journal.Object) bool { return o.Alive() || o.InDoubt() })
		}); other != "" {
			doubt += fmt.Sprintf(" The %s has made one of that name, so run the two one after the other, or give each names of its own.", other)
		}
		return verdict{journal.Present, doubt}
	case seen.Err != nil && (t.TakesOver() || t.IsUpsert() && !errors.Is(seen.Err, look.ErrSlow)): // a read of what is missing may wait
		return verdict{journal.Present, fmt.Sprintf("The %s takes over what is there, and the look for that failed: %v.", t, seen.Err)}
	case t.TakesOver():
		return verdict{journal.Present, fmt.Sprintf("The %s takes over what is there, and belongs to nothing that the sandbox made.", t)}
	case seen.Result == look.Unclear:
		return verdict{before: journal.Unclear}
	}
	return verdict{}
}

// holds reports whether a journal has an object of the target's name that passes the test.
func (p *proxy) holds(j *journal.Journal, t *look.Target, test func(journal.Object) bool) bool {
	return slices.ContainsFunc(t.Names(), func(name string) bool {
		return j.AnyHolding(name, func(o journal.Object) bool {
			if o.Provider != p.address || o.Type != t.Type || !test(o) {
				return false
			}
			other, err := p.namer().Target(o.Type, o.State)
			return err == nil && t.Is(other)
		})
	})
}

// hangsFromOurs reports whether an object belongs to one that the sandbox made, or lies on a server that it made.
func (p *proxy) hangsFromOurs(c call, t *look.Target) bool {
	sameBlock := p.sameBlock(c)
	for _, parent := range t.Parents() {
		if p.journal.AnyHolding(parent.Name, func(o journal.Object) bool {
			return o.Alive() && !look.Skips(o.Type) && (parent.Naming && slices.Contains(o.Minted, parent.Name) ||
				(o.Provider != p.address || sameBlock(o.Config)) && t.IsParent(parent, o.Type, o.State))
		}) {
			return true
		}
	}
	return p.isOnOurServer(c)
}

// isOnOurServer reports whether a call's provider block names a server that the sandbox made.
func (p *proxy) isOnOurServer(c call) bool {
	for _, setting := range c.conn.setup.Load().settings {
		for _, text := range journal.Texts(setting) {
			for _, address := range []string{text, strings.TrimPrefix(text, "https://")} {
				if strings.ContainsAny(address, ".:") && p.journal.AnyHolding(address, func(o journal.Object) bool {
					return o.Alive() && o.Provider != p.address && look.Serves(o.Type, o.State, address)
				}) {
					return true
				}
			}
		}
	}
	return false
}

// lookAfter looks for an object whose create gave no state. That create ended in failure, or if that is nil, was cut off.
// An object stays in doubt if the look fails, or if a create that was cut off may yet arrive.
func (p *proxy) lookAfter(ctx context.Context, c call, o journal.Object, failure error) {
	looker := p.looker(c)
	t, err := looker.Target(o.Type, o.State)
	if err != nil {
		return
	}
	seen := looker.Find(ctx, t)
	// Unless a look found the name free a moment ago, the object must also be as planned.
	isOurs := seen.Result == look.Present && (!seen.Differs || failure != nil && o.Before == journal.Absent)
	switch {
	case isOurs && (failure == nil || !nameTaken.MatchString(failure.Error())):
		if now, err := p.snapshot(o.Type, seen.State, seen.Private, seen.Identity); err == nil && now.State != nil {
			p.journal.Salvaged(o.Seq, now, o.Config)
		}
	case failure == nil || seen.Result == look.Unclear && o.Before == journal.Absent:
	default:
		if isOurs && o.Before == journal.Absent && !p.holds(p.journal.Journal, t, journal.Object.Alive) { // only the error says that it is another's
			p.journal.Note(journal.Note{Kind: journal.Orphan, Address: t.String()})
		}
		p.journal.Lost(o.Seq, journal.Gone)
	}
}
