package tfplan

import (
	"bytes"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/graph"
)

// wireOutline is the part of a module in a plan's configuration that holds references.
type wireOutline struct {
	Resources []*struct {
		Address  string `json:"address"`
		Provider string `json:"provider_config_key"`
		wireBlock
	} `json:"resources"`
	Variables map[string]skipped `json:"variables"`
	Outputs   map[string]struct {
		Expression span `json:"expression"`
		DependsOn  span `json:"depends_on"`
	} `json:"outputs"`
	ModuleCalls map[string]struct {
		Module wireOutline `json:"module"`
		wireBlock
	} `json:"module_calls"`
}

// wireBlock is what resources and module calls have in common.
type wireBlock struct {
	Expressions  span `json:"expressions"`
	Provisioners span `json:"provisioners"`
	Count        span `json:"count_expression"`
	ForEach      span `json:"for_each_expression"`
	DependsOn    span `json:"depends_on"`
}

type wireProvider struct {
	Module      string `json:"module_address"`
	Expressions span   `json:"expressions"`
}

// An outlineReader reads a plan's "configuration" member.
type outlineReader struct {
	doc       *document
	constants bool                      // whether to keep them
	providers map[string]string         // the names of the configurations that have references, by key
	inModule  map[string][]graph.Object // those configurations, by the prefix of their module
}

func readOutline(configuration []byte, constants bool) (*graph.Module, error) {
	var wire struct {
		Providers map[string]wireProvider `json:"provider_config"`
		Root      wireOutline             `json:"root_module"`
	}
	if err := json.Unmarshal(configuration, &wire, decodeOptions); err != nil {
		return nil, err
	}
	r := outlineReader{
		doc: &document{text: configuration}, constants: constants,
		providers: map[string]string{}, inModule: map[string][]graph.Object{},
	}
	for key, provider := range wire.Providers {
		if refs := r.appendRefs(nil, provider.Expressions); refs != nil {
			prefix := strings.TrimPrefix(provider.Module+".", ".")
			name := "provider." + strings.TrimPrefix(key, provider.Module+":")
			r.providers[key] = prefix + name
			r.inModule[prefix] = append(r.inModule[prefix], graph.Object{Kind: graph.Provider, Name: name, Refs: refs})
		}
	}
	return r.module(&wire.Root, ""), nil
}

func (r *outlineReader) module(w *wireOutline, prefix string) *graph.Module {
	objects := make([]graph.Object, 0, len(w.Resources)+len(w.Variables)+len(w.Outputs))
	objects = append(objects, r.inModule[prefix]...)
	for _, resource := range w.Resources {
		if resource == nil {
			continue
		}
		objects = append(objects, graph.Object{
			Kind: graph.Resource, Name: resource.Address, Provider: r.providers[resource.Provider],
			Refs:      r.appendRefs(r.metaRefs(&resource.wireBlock), resource.Expressions),
			Constants: r.constantsIn(resource.Expressions),
		})
	}
	for name := range w.Variables {
		objects = append(objects, graph.Object{Kind: graph.Variable, Name: "var." + name})
	}
	for name, output := range w.Outputs {
		refs := r.appendRefs(r.appendAddresses(nil, output.DependsOn), output.Expression)
		objects = append(objects, graph.Object{Kind: graph.Output, Name: "output." + name, Refs: refs})
	}

	calls := make(map[string]*graph.Module, len(w.ModuleCalls))
	for name, call := range w.ModuleCalls {
		objects = append(objects, graph.Object{
			Kind: graph.Call, Name: "module." + name,
			Refs: r.metaRefs(&call.wireBlock), Constants: r.constantsIn(call.Expressions),
		})
		for argument, expression := range r.doc.members(call.Expressions) {
			objects = append(objects, graph.Object{
				Kind: graph.Argument, Name: "module." + name + ".var." + string(argument), Refs: r.appendRefs(nil, expression),
			})
		}
		calls[name] = r.module(&call.Module, prefix+"module."+name+".")
	}
	return &graph.Module{Objects: objects, Calls: calls}
}

// metaRefs returns the references of a block outside its own arguments.
func (r *outlineReader) metaRefs(w *wireBlock) []string {
	refs := r.appendAddresses(nil, w.DependsOn)
	for _, expressions := range []span{w.Count, w.ForEach, w.Provisioners} {
		refs = r.appendRefs(refs, expressions)
	}
	return refs
}

// appendRefs appends the references of an expression, or of the expressions and nested blocks within s.
func (r *outlineReader) appendRefs(refs []string, s span) []string {
	if !bytes.Contains(r.doc.bytes(s), []byte(`"references"`)) {
		return refs
	}
	if r.doc.first(s) == '[' {
		for block := range r.doc.items(s) {
			refs = r.appendRefs(refs, block)
		}
	}
	for name, value := range r.doc.members(s) {
		// An argument or a block may have either name too.
		if string(name) == "references" && r.doc.first(r.doc.element(value, 0)) == '"' {
			refs = r.appendTraversals(refs, value)
		} else if string(name) != "constant_value" {
			refs = r.appendRefs(refs, value)
		}
	}
	return refs
}

// appendTraversals reads the references of one expression. Terraform follows each with its
// prefixes, so the mention of a module that comes after one of its outputs is no use of the whole.
func (r *outlineReader) appendTraversals(refs []string, list span) []string {
	previous := ""
	for item := range r.doc.items(list) {
		ref := r.ref(item)
		isPrefix := len(previous) > len(ref) && previous[len(ref)] == '.' && strings.HasPrefix(previous, ref)
		if ref != "" && !isPrefix && (len(refs) == 0 || refs[len(refs)-1] != ref) {
			refs = append(refs, ref)
		}
		previous = ref
	}
	return refs
}

// appendAddresses reads depends_on, which has no prefixes.
func (r *outlineReader) appendAddresses(refs []string, list span) []string {
	if r.doc.first(list) != '[' {
		return refs
	}
	for item := range r.doc.items(list) {
		if ref := r.ref(item); ref != "" {
			refs = append(refs, ref)
		}
	}
	return refs
}

func (r *outlineReader) ref(s span) string {
	if r.doc.first(s) != '"' {
		return ""
	}
	return graph.Ref(string(r.doc.unquote(s)))
}

// constantsIn returns the arguments that are plain strings, bools or small whole numbers.
// Tools that rewrite JSON may spell other numbers differently.
func (r *outlineReader) constantsIn(expressions span) map[string]string {
	if !r.constants {
		return nil
	}
	constants := map[string]string{}
	for name, expression := range r.doc.members(expressions) {
		value := r.doc.member(expression, "constant_value")
		switch text := r.doc.bytes(value); r.doc.first(value) {
		case 0, 'n', '[', '{':
		case '"':
			constants[string(name)] = string(r.doc.unquote(value))
		case 't', 'f':
			constants[string(name)] = string(text)
		default:
			if len(text) < 16 && !bytes.ContainsAny(text, ".eE") {
				constants[string(name)] = string(text)
			}
		}
	}
	return constants
}
