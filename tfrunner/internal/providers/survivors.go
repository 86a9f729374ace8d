package providers

import (
	"bytes"
	"context"
	"fmt"
	"regexp"
	"sync"
	"time"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers/wire"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sandbox/journal"
)

// waitedOut matches a provider's error about an object that stayed for the whole of its delete timeout.
var waitedOut = regexp.MustCompile(`(?i)deadline exceeded|timeout while waiting|timed out waiting|still exists`)

// survivors holds the objects whose last delete failed, in a suite or in the present teardown.
type survivors struct {
	mu      sync.Mutex
	bySeq   map[int]survivor
	deleted int // counts the deletes that have succeeded
}

type survivor struct {
	journal.Object
	timeout error // the failure, if the provider waited in vain
	deleted int   // the count at that time
}

func (s *survivors) forget() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.bySeq = nil
}

// objection returns why o is not to be deleted now, or nil. With spare, one that a survivor names stays.
func (s *survivors) objection(o journal.Object, spare bool) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if last := s.bySeq[o.Seq]; last.timeout != nil && last.deleted == s.deleted {
		return fmt.Errorf("nothing has changed since the last try, which ended in: %w", last.timeout)
	}
	for _, other := range s.bySeq {
		if spare && other.Seq > o.Seq && o.ID != "" && bytes.Contains(other.State, []byte(o.ID+`"`)) {
			return fmt.Errorf("a %s that names it could not be deleted", other.Type)
		}
	}
	return nil
}

func (s *survivors) note(o journal.Object, failure error, took time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if failure == nil {
		delete(s.bySeq, o.Seq)
		s.deleted++
		return
	}
	left := survivor{Object: o, deleted: s.deleted}
	if took > time.Minute || took > time.Second && waitedOut.MatchString(failure.Error()) {
		left.timeout = failure
	}
	if s.bySeq == nil {
		s.bySeq = map[int]survivor{}
	}
	s.bySeq[o.Seq] = left
}

// heedSurvivors does not wait out a delete timeout again until something else has gone. It also keeps a suite from
// deleting what a survivor needs: the engine destroys a helper module's state even if it has failed to destroy a later one.
func (p *proxy) heedSurvivors(ctx context.Context, c call, next handler) (wire.Message, error) {
	inSuite := c.inSuite()
	if !c.deletes() || !inSuite && !p.journal.tearingDown.Load() {
		return next(ctx, c)
	}
	o, ours := p.find(c)
	if !ours {
		return next(ctx, c)
	}
	if err := p.journal.survivors.objection(o, inSuite); err != nil {
		if inSuite { // so what it needs stays too
			p.journal.survivors.note(o, err, 0)
		}
		return refuseChange(c, "Not deleted", err.Error()), nil //nolint:nilerr // Terraform gets it as a diagnostic
	}
	start := time.Now()
	response, err := next(ctx, c)
	if err == nil {
		p.journal.survivors.note(o, response.Err(applyDiagnostics), time.Since(start))
	}
	return response, err
}
