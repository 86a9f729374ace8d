package replica

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sys/atomicfile"
)

// SetArguments gives top-level blocks of the copied module in dir the expressions that arguments returns for them, each on one line.
// It edits the files where they stand, since fileset and archives would see an override file.
func SetArguments(dir string, tofu bool, arguments func(*source.Block) map[string]string) error {
	present, err := source.Load(dir, tofu) // the copy may have been edited since the tree was read
	if err != nil {
		return err
	}
	for _, f := range present.Files {
		text := f.Bytes
		for _, b := range slices.Backward(f.Blocks) {
			text = setArguments(text, b, arguments(b), strings.HasSuffix(f.Name, ".json"))
		}
		if !bytes.Equal(text, f.Bytes) {
			if err := atomicfile.Write(filepath.Join(dir, f.Name), text); err != nil {
				return fmt.Errorf("edit the copy of %s: %w", f.Name, err)
			}
		}
	}
	return nil
}

// setArguments keeps the lines of what it replaces, and marks those that it adds for [InOriginalLines].
func setArguments(text []byte, b *source.Block, arguments map[string]string, inJSON bool) []byte {
	if len(arguments) == 0 || len(b.Attrs) == 0 {
		return text
	}
	written := func(name string, lines int) string {
		if inJSON {
			template, _ := json.Marshal("${" + arguments[name] + "}") // a string cannot fail
			return fmt.Sprintf("%q: %s%s", name, template, strings.Repeat("\n", lines))
		}
		return fmt.Sprintf("%s = (%s%s)", name, arguments[name], strings.Repeat("\n", lines))
	}
	lastFirst := slices.SortedFunc(maps.Values(b.Attrs), func(a, b *hcl.Attribute) int { return cmp.Compare(b.Range.Start.Byte, a.Range.Start.Byte) })
	for i, attr := range lastFirst {
		at, before, after := attr.Range, "", ""
		own := string(at.SliceBytes(text))
		if arguments[attr.Name] != "" {
			own = written(attr.Name, strings.Count(own, "\n"))
		}
		for _, name := range slices.Sorted(maps.Keys(arguments)) {
			switch {
			case i < len(lastFirst)-1 || b.Attrs[name] != nil:
			case inJSON:
				before += written(name, 0) + ", "
			default:
				before += written(name, 0) + addedBreak
			}
		}
		if before != "" && !inJSON && at.Start.Line == b.DefRange.End.Line { // a block on one line can hold only one argument
			before, after = addedBreak+before, addedBreak
		}
		text = slices.Concat(text[:at.Start.Byte], []byte(before+own+after), text[at.End.Byte:])
	}
	return text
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
	if strings.HasSuffix(f.Name, ".json") { // in which a name may be repeated
		text = bytes.Replace(f.Bytes, []byte("{"), fmt.Appendf(nil, `{"provider": {%q: {"alias": %q}}, `, name, alias), 1)
	}
	return atomicfile.Write(filepath.Join(dir, f.Name), text)
}
