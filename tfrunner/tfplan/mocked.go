package tfplan

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/mock/madeup"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfaddr"
)

// ErrMocked is the failure of a check that a mock's guess or a made-up value would decide.
var ErrMocked = errors.New("cannot tell")

// GuessErr returns nil unless a mock guessed the action, and then an error that wraps [ErrMocked].
// A check of the action should return it.
func (c Change) GuessErr() error {
	if c.Guess == "" {
		return nil
	}
	return fmt.Errorf("%w: %s is a guess, because %s", ErrMocked, c.Action, c.Guess)
}

// CountErr returns an error that wraps [ErrMocked] if a made-up value decides the count or
// for_each of a block that the pattern matches. A check of how many instances there are should return it.
func (p *Plan) CountErr(pattern tfaddr.Pattern) error {
	if record := p.parsed().doc.madeUp; record != nil {
		for _, count := range record.Counts {
			if i := slices.IndexFunc(count.Blocks, pattern.Block().Match); i >= 0 {
				return fmt.Errorf("%s: %w which instances there are: %s", count.Blocks[i], ErrMocked, count.Advice())
			}
		}
	}
	return nil
}

// IsMadeUp reports whether a mock made up v, or a part of it if v is a string. A list or an
// object that is not made up may hold parts that are; [Value.Err] reports those too.
func (v Value) IsMadeUp() bool {
	if v.doc == nil || v.doc.madeUp == nil {
		return false
	}
	_, found := v.doc.markOn(v.data)
	return found
}

// AllowMadeUp returns v with whatever a mock made up taken as true, so that [As] decodes it.
func (v Value) AllowMadeUp() Value {
	if v.doc != nil && v.doc.madeUp != nil {
		doc := *v.doc
		doc.madeUp, v.doc = nil, &doc
	}
	return v
}

// madeUpParts tells which values of a document a mock made up.
type madeUpParts struct {
	madeup.Record
	marks map[span]madeup.Mark
}

// MarkMadeUp is for tfrunner's mocks, before p is shared. It returns p's record to fill in, and the function that marks its values.
func (p *Plan) MarkMadeUp() (*madeup.Record, func(Value, madeup.Mark)) {
	p.doc.madeUp = &madeUpParts{marks: map[span]madeup.Mark{}}
	return &p.doc.madeUp.Record, func(v Value, mark madeup.Mark) {
		if _, marked := p.doc.madeUp.marks[v.data]; v.doc == p.doc && !marked {
			p.doc.mark(v.data, mark)
		}
	}
}

// mark marks a value and all within it.
func (d *document) mark(s span, mark madeup.Mark) {
	if s != (span{}) {
		d.madeUp.marks[s] = mark
	}
	for item := range d.items(s) {
		d.mark(item, mark)
	}
}

func (d *document) markOn(s span) (madeup.Mark, bool) {
	mark, found := d.madeUp.marks[s]
	if !found && d.first(s) == '"' {
		mark.Origin = d.madeUp.InText(d.string(s))
	}
	return mark, mark.Origin != madeup.Origin{}
}

func (d *document) markWithin(s span) (madeup.Mark, bool) {
	mark, found := d.markOn(s)
	for item := range d.items(s) {
		if found {
			break
		}
		mark, found = d.markWithin(item)
	}
	return mark, found
}

// madeUpErr returns an error that wraps ErrMocked if any part of v is made up.
func (v Value) madeUpErr() error {
	if v.doc == nil || v.doc.madeUp == nil {
		return nil
	}
	if mark, found := v.doc.markWithin(v.data); found {
		return fmt.Errorf("%w: %s", ErrMocked, mark.Advice())
	}
	return nil
}

// forCopy returns the record for a document with other text, in which no span has its meaning.
func (m *madeUpParts) forCopy() *madeUpParts {
	if m == nil {
		return nil
	}
	return &madeUpParts{m.Record, map[span]madeup.Mark{}}
}

// madeFrom passes on to v, which was just composed from the sources, the marks that they have.
func (v Value) madeFrom(sources ...Value) Value {
	for _, source := range sources {
		if v.doc.madeUp == nil {
			break
		}
		mark, found := source.doc.madeUp.marks[source.data]
		if !found {
			mark, found = source.doc.markWithin(source.data)
			found = found && source.Kind() != String // its tokens are found in v too
		}
		if others := v.doc.madeUp.InText; mark.Parts != nil {
			v.doc.madeUp.InText = func(text string) madeup.Origin {
				if slices.ContainsFunc(mark.Parts, func(part string) bool { return strings.Contains(text, part) }) {
					return mark.Origin
				}
				return others(text)
			}
		} else if found {
			v.doc.mark(v.data, mark)
			break
		}
	}
	return v
}
