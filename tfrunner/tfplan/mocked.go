package tfplan

import (
	"errors"
	"fmt"
	"slices"
	"strings"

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
		for _, count := range record.counts {
			if i := slices.IndexFunc(count.blocks, pattern.Block().Match); i >= 0 {
				return fmt.Errorf("%s: %w which instances there are: %s", count.blocks[i], ErrMocked, count.why)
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
	inText func(string) (why string)
	counts []madeUpCount
	marks  map[span]madeUpMark

	conditions map[string]string // why, by the address of a result
}

type madeUpMark struct {
	why   string
	parts []string
}

type madeUpCount struct {
	why    string
	blocks []tfaddr.Address
}

// MarkMadeUp lets a mock say what it made up in p, which must not be shared yet. Each why is for the message of a check that then cannot tell.
// InText says why a string holds a copy of something made up, or gives "". Value marks one of p's values, or only
// those parts of a string that are given. Count marks the blocks whose instances a made-up value decides,
// and condition one of [Plan.CheckResults].
func (p *Plan) MarkMadeUp(inText func(string) (why string)) (
	value func(v Value, why string, parts ...string), count func(why string, blocks []tfaddr.Address), condition func(address, why string),
) {
	m := &madeUpParts{inText: inText, marks: map[span]madeUpMark{}, conditions: map[string]string{}}
	p.doc.madeUp = m
	value = func(v Value, why string, parts ...string) {
		if _, marked := m.marks[v.data]; v.doc == p.doc && !marked {
			p.doc.mark(v.data, madeUpMark{why, parts})
		}
	}
	count = func(why string, blocks []tfaddr.Address) { m.counts = append(m.counts, madeUpCount{why, blocks}) }
	return value, count, func(address, why string) { m.conditions[address] = why }
}

// mark marks a value and all within it.
func (d *document) mark(s span, mark madeUpMark) {
	if s != (span{}) {
		d.madeUp.marks[s] = mark
	}
	for item := range d.items(s) {
		d.mark(item, mark)
	}
}

func (d *document) markOn(s span) (madeUpMark, bool) {
	mark, found := d.madeUp.marks[s]
	if !found && d.first(s) == '"' {
		mark.why = d.madeUp.inText(d.string(s))
	}
	return mark, mark.why != ""
}

func (d *document) markWithin(s span) (madeUpMark, bool) {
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
		return fmt.Errorf("%w: %s", ErrMocked, mark.why)
	}
	return nil
}

// forCopy returns the record for a document with other text, in which no span has its meaning.
func (m *madeUpParts) forCopy() *madeUpParts {
	if m == nil {
		return nil
	}
	return &madeUpParts{inText: m.inText, counts: m.counts, marks: map[span]madeUpMark{}}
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
		if others := v.doc.madeUp.inText; mark.parts != nil {
			v.doc.madeUp.inText = func(text string) string {
				if slices.ContainsFunc(mark.parts, func(part string) bool { return strings.Contains(text, part) }) {
					return mark.why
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
