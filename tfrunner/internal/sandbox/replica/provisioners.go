package replica

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/exec/engine"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sys/fspath"
)

const (
	detached   = `"TF_REATTACH_PROVIDERS": ""` // a member of an object, in HCL and in JSON
	addedBreak = " # line added by tfrunner\n"
)

// DetachProvisioners edits each local-exec provisioner in the copy so that its command does not inherit
// TF_REATTACH_PROVIDERS. A Terraform that the command runs then starts providers of its own, as it would
// under plain Terraform. The edit may add lines; [InOriginalLines] takes them off again.
func (r Replica) DetachProvisioners(tree *source.Tree, tofu bool) error {
	for m := range tree.Modules() {
		if len(localExecs(m.Blocks)) == 0 || !fspath.Contains(r.Top, m.Dir) {
			continue
		}
		present, err := source.Load(m.Dir, tofu) // the copy may have been edited since the tree was read
		if err != nil {
			return err
		}
		for _, f := range present.Files {
			blocks := localExecs(f.Blocks)
			if len(blocks) == 0 || bytes.Contains(f.Bytes, []byte(detached)) {
				continue
			}
			if err := os.WriteFile(filepath.Join(m.Dir, f.Name), detach(f, blocks), 0o600); err != nil {
				return fmt.Errorf("edit the copy of %s: %w", f.Name, err)
			}
		}
	}
	return nil
}

func localExecs(blocks []*source.Block) (found []*source.Block) {
	for _, b := range blocks {
		for _, p := range b.OfType("provisioner") {
			if slices.Equal(p.Labels, []string{"local-exec"}) && p.Attrs["command"] != nil {
				found = append(found, p)
			}
		}
	}
	return found
}

// An insertion is text to put in before a byte of a file.
type insertion struct {
	at   int
	text string
}

func detach(f *source.File, provisioners []*source.Block) []byte {
	var insertions []insertion
	for _, p := range provisioners {
		if strings.HasSuffix(f.Name, ".json") {
			insertions = append(insertions, detachInJSON(f.Bytes, p)...)
		} else {
			insertions = append(insertions, detachInHCL(p)...)
		}
	}
	slices.SortFunc(insertions, func(a, b insertion) int { return cmp.Compare(a.at, b.at) })
	var text []byte
	done := 0
	for _, in := range insertions {
		text, done = append(append(text, f.Bytes[done:in.at]...), in.text...), in.at
	}
	return append(text, f.Bytes[done:]...)
}

func detachInHCL(p *source.Block) []insertion {
	if env := p.Attrs["environment"]; env != nil {
		value := env.Expr.Range()
		return []insertion{{value.Start.Byte, "merge({" + detached + "}, "}, {env.Range.End.Byte, ")"}}
	}
	command, line := p.Attrs["command"].Range, "environment = {"+detached+"}"+addedBreak
	if command.Start.Line == p.DefRange.End.Line { // a block on one line can hold only one argument
		return []insertion{{command.Start.Byte, addedBreak + line}, {command.End.Byte, addedBreak}}
	}
	return []insertion{{command.Start.Byte, line}}
}

func detachInJSON(text []byte, p *source.Block) []insertion {
	env := p.Attrs["environment"]
	if env == nil {
		return []insertion{{p.Attrs["command"].Range.Start.Byte, `"environment": {` + detached + "}, "}}
	}
	at := env.Expr.Range()
	switch value := at.SliceBytes(text); {
	case bytes.HasPrefix(value, []byte(`"${`)) && bytes.HasSuffix(value, []byte(`}"`)):
		return []insertion{{at.Start.Byte + 3, `merge({TF_REATTACH_PROVIDERS = \"\"}, `}, {at.End.Byte - 2, ")"}}
	case value[0] != '{' || bytes.Contains(value, []byte("TF_REATTACH_PROVIDERS")):
		return nil
	case bytes.ContainsRune(value, '"'):
		return []insertion{{at.Start.Byte + 1, detached + ", "}}
	}
	return []insertion{{at.Start.Byte + 1, detached}}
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
