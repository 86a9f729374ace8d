package replica

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/exec/engine"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sys/atomicfile"
)

// The copy's files are edited where they stand, since fileset and archives would see an override file.
// An edit keeps the lines of what it replaces, and ends each line that it adds with addedBreak.
const addedBreak = " # line added by tfrunner\n"

// A change puts text in place of the bytes of a file from one offset to another.
type change struct {
	from, to int
	text     string
}

func insert(at int, text string) change { return change{at, at, text} }

func replace(at hcl.Range, text string) change { return change{at.Start.Byte, at.End.Byte, text} }

// An editor returns the changes to one top-level block.
type editor func(*source.File, *source.Block) []change

// edit writes into dir each of m's files that has a change.
func edit(m *source.Module, dir string, changesTo editor) error {
	for _, f := range m.Files {
		var changes []change
		for _, b := range f.Blocks {
			changes = append(changes, changesTo(f, b)...)
		}
		if changes == nil || f.Name == backendFile {
			continue
		}
		slices.SortStableFunc(changes, func(a, b change) int { return a.from - b.from })
		var text []byte
		done := 0
		for _, c := range slices.Compact(changes) { // in JSON, blocks may share a name
			text, done = append(append(text, f.Bytes[done:c.from]...), c.text...), c.to
		}
		if err := atomicfile.Write(filepath.Join(dir, f.Name), append(text, f.Bytes[done:]...)); err != nil {
			return fmt.Errorf("edit the copy of %s: %w", f.Name, err)
		}
	}
	return nil
}

// editAgain edits the module in dir as it is now, which may not be as its tree was read.
func editAgain(dir string, tofu bool, changesTo editor) error {
	present, err := source.Load(dir, tofu)
	if err != nil {
		return err
	}
	return edit(present, dir, changesTo)
}

// drop takes out the blocks that a path of types leads to from b, which it starts with. In JSON they become comments.
func drop(f *source.File, b *source.Block, path ...string) (changes []change) {
	switch {
	case b.Type != path[0]:
		return nil
	case len(path) == 1 && f.IsJSON():
		return []change{replace(b.TypeRange, `"//"`)}
	case len(path) == 1:
		lines := bytes.Count(f.Bytes[b.TypeRange.Start.Byte:b.End.Byte], []byte("\n"))
		return []change{{b.TypeRange.Start.Byte, b.End.Byte, strings.Repeat("\n", lines)}}
	case len(path) == 2 && f.IsJSON() && b.Attrs[path[1]] != nil: // it is not known to be a block
		return []change{replace(b.Attrs[path[1]].NameRange, `"//"`)}
	}
	for _, nested := range b.Blocks {
		changes = append(changes, drop(f, nested, path[1:]...)...)
	}
	return changes
}

// SetArguments gives top-level blocks of the copied module in dir the expressions that arguments returns for them, each on one line.
func SetArguments(dir string, tofu bool, arguments func(*source.Block) map[string]string) error {
	return editAgain(dir, tofu, func(f *source.File, b *source.Block) []change { return setArguments(f, b, arguments(b)) })
}

// setArguments leaves alone a block that has no argument yet.
func setArguments(f *source.File, b *source.Block, arguments map[string]string) (changes []change) {
	if len(b.Attrs) == 0 {
		return nil
	}
	written := func(name string, lines int) string {
		if f.IsJSON() {
			template, _ := json.Marshal("${" + arguments[name] + "}") // a string cannot fail
			return fmt.Sprintf("%q: %s%s", name, template, strings.Repeat("\n", lines))
		}
		return fmt.Sprintf("%s = (%s%s)", name, arguments[name], strings.Repeat("\n", lines))
	}
	var added string
	for _, name := range slices.Sorted(maps.Keys(arguments)) {
		switch attr := b.Attrs[name]; {
		case attr != nil:
			changes = append(changes, replace(attr.Range, written(name, attr.Range.End.Line-attr.Range.Start.Line)))
		case f.IsJSON():
			added += written(name, 0) + ", "
		default:
			added += written(name, 0) + addedBreak
		}
	}
	if added == "" {
		return changes
	}
	first := slices.MinFunc(slices.Collect(maps.Values(b.Attrs)), func(a, b *hcl.Attribute) int { return a.Range.Start.Byte - b.Range.Start.Byte }).Range
	if !f.IsJSON() && first.Start.Line == b.DefRange.End.Line { // a block on one line can hold only one argument
		added, changes = addedBreak+added, append(changes, insert(first.End.Byte, addedBreak))
	}
	return slices.Insert(changes, 0, insert(first.Start.Byte, added))
}

// AddProvider gives the copied module in dir an empty provider block with an alias, in a file that it has already.
func AddProvider(dir string, tofu bool, name, alias string) error {
	present, err := source.Load(dir, tofu)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(present.Files, func(f *source.File) bool { return !f.Override && len(f.Blocks) > 0 })
	if i < 0 {
		return fmt.Errorf("cannot add the provider %s.%s: the module has only override files", name, alias)
	}
	f := present.Files[i]
	text := fmt.Appendf(slices.Clip(f.Bytes), "\nprovider %q {\n  alias = %q\n}\n", name, alias)
	if f.IsJSON() { // in which a name may be repeated
		text = bytes.Replace(f.Bytes, []byte("{"), fmt.Appendf(nil, `{"provider": {%q: {"alias": %q}}, `, name, alias), 1)
	}
	return atomicfile.Write(filepath.Join(dir, f.Name), text)
}

var mentionedLine = regexp.MustCompile(`([^\s"]+\.(?:tf|tofu)):(\d+),`)

// InOriginalLines takes the lines that were added to the copy in dir off the line numbers in diags.
func InOriginalLines(dir string, diags []engine.Diagnostic) []engine.Diagnostic {
	diags = slices.Clone(diags)
	for i := range diags {
		d := &diags[i]
		d.Range.Start.Line = originalLine(filepath.Join(dir, d.Range.Filename), d.Range.Start.Line)
		d.Detail = mentionedLine.ReplaceAllStringFunc(d.Detail, func(place string) string {
			match := mentionedLine.FindStringSubmatch(place)
			line, _ := strconv.Atoi(match[2])
			return fmt.Sprintf("%s:%d,", match[1], originalLine(filepath.Join(dir, match[1]), line))
		})
	}
	return diags
}

// originalLine returns the line of the caller's file that stands at the given line of the copy's file at path.
func originalLine(path string, line int) int {
	text, _ := source.ReadFile(path) // a file that cannot be read was not edited
	original := line
	for present := range bytes.Lines(text) {
		if line--; line <= 0 {
			break
		}
		if bytes.HasSuffix(present, []byte(addedBreak)) {
			original--
		}
	}
	return original
}
