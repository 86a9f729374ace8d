package varcheck

import (
	"bytes"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
)

// A rule is the validation of one variable, cut out as a module of its own with all that it refers to.
type rule struct {
	variables  []string          // the validated one first
	files      map[string]string // by name; variable blocks keep their files and lines
	readsFiles bool              // it calls a function such as file or fileexists
	needs      string            // something that it uses and only the whole module can supply, if any
}

// A cutter cuts rules out of a module.
type cutter struct {
	*source.Module
	texts map[string][]byte // by file name
}

func rulesOf(m *source.Module) []*rule {
	c := cutter{Module: m, texts: map[string][]byte{}}
	for _, f := range m.Files {
		c.texts[f.Name] = f.Bytes
	}
	var rules []*rule
	for _, block := range m.OfType("variable") {
		if len(block.OfType("validation")) > 0 {
			r := &rule{files: map[string]string{}}
			c.takeVariable(r, block.Labels[0])
			c.writeVariables(r)
			rules = append(rules, r)
		}
	}
	return rules
}

func (c cutter) variable(name string) *source.Block {
	return c.Resolve(source.Ref{Kind: "variable", Name: name})
}

func (c cutter) takeVariable(r *rule, name string) {
	if c.variable(name) == nil || slices.Contains(r.variables, name) {
		return // Terraform reports a name that is not declared
	}
	r.variables = append(r.variables, name)
	for _, layer := range c.variable(name).Written() {
		for _, validation := range layer.OfType("validation") {
			for _, part := range []string{"condition", "error_message"} {
				if attr := validation.Attrs[part]; attr != nil {
					c.follow(r, attr)
				}
			}
		}
	}
}

func (c cutter) takeLocal(r *rule, name string) {
	attr := c.Locals[name]
	if attr == nil {
		return
	}
	file, format := "local."+name+".tf", "locals {\n%s\n}\n"
	if source.IsJSON(attr.Range.Filename) {
		file, format = file+".json", `{"locals": {%s}}`
	}
	if _, taken := r.files[file]; !taken {
		r.put(file, fmt.Sprintf(format, attr.Range.SliceBytes(c.textOf(attr.Range))))
		c.follow(r, attr)
	}
}

// follow takes into the rule what attr refers to.
func (c cutter) follow(r *rule, attr *hcl.Attribute) {
	for call := range source.Calls(source.Native(attr.Expr)) {
		r.readsFiles = r.readsFiles || strings.HasPrefix(call.Name, "file") || call.Name == "templatefile"
		if strings.HasPrefix(call.Name, "provider::") {
			r.needs = call.Name
		}
	}
	for _, reference := range attr.Expr.Variables() {
		switch ref := source.RefOf(reference); {
		case ref.Kind == "variable":
			c.takeVariable(r, ref.Name)
		case ref.Kind == "local":
			c.takeLocal(r, ref.Name)
		case ref.Name != "":
			r.needs = ref.String()
		}
	}
}

// writeVariables writes the rule's variable blocks, overrides included, for Terraform to merge.
func (c cutter) writeVariables(r *rule) {
	byFile := map[string][]*source.Block{}
	for _, name := range r.variables {
		for _, layer := range c.variable(name).Written() {
			file := filepath.Base(layer.DefRange.Filename)
			byFile[file] = append(byFile[file], layer)
		}
	}
	for file, blocks := range byFile {
		slices.SortFunc(blocks, func(a, b *source.Block) int { return a.DefRange.Start.Byte - b.DefRange.Start.Byte })
		var parts []string
		line := 1
		for _, block := range blocks {
			part := strings.Repeat("\n", max(0, block.DefRange.Start.Line-line)) + c.blockText(block)
			parts, line = append(parts, part), line+strings.Count(part, "\n")
		}
		if source.IsJSON(file) {
			r.put(file, `{"variable": {`+strings.Join(parts, ",")+"}}")
		} else {
			r.put(file, strings.Join(parts, "")+"\n")
		}
	}
}

// put adds a file to the rule, which runs as a child module.
func (r *rule) put(file, text string) { r.files[file] = string(asChildModule(file, []byte(text))) }

// blockText returns a variable block as it is written: in JSON, as a member of an object.
// Its file has been parsed before, so it has no faults.
func (c cutter) blockText(block *source.Block) string {
	at, text := block.DefRange, c.textOf(block.DefRange)
	if source.IsJSON(at.Filename) {
		var body json.RawMessage
		_ = json.NewDecoder(bytes.NewReader(text[at.Start.Byte:])).Decode(&body)
		return fmt.Sprintf("%q: %s", block.Labels[0], body)
	}
	return string(text[at.Start.Byte:block.End.Byte])
}

func (c cutter) textOf(at hcl.Range) []byte { return c.texts[filepath.Base(at.Filename)] }
