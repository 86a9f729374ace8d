package tfplan

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/eval"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/flow"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfaddr"
)

// A wiring evaluates a planned configuration with a token in place of the attributes of each instance of one block,
// so that a value shows which instances it is made from. An attribute that decides anything keeps its planned value.
type wiring struct {
	plan   *Plan
	target tfaddr.Address
	passed map[tfaddr.Address]map[string]bool // the attributes that are read ("" is all), and whether they are only passed on

	scopes    map[tfaddr.Module]*eval.Scope
	addresses map[*eval.Frame]tfaddr.Module
}

const tokenFormat = "907180%07d081709" // digits pass unchanged through most functions

var token = regexp.MustCompile(`907180(\d{7})081709`)

func newWiring(p *Plan, target tfaddr.Address) *wiring {
	w := &wiring{plan: p, target: target, passed: map[tfaddr.Address]map[string]bool{}, addresses: map[*eval.Frame]tfaddr.Module{}}
	e := eval.New(p.blocks.sources)
	e.Objects = w.objects
	e.Functions["templatefile"] = eval.Variadic(func(args []cty.Value) cty.Value {
		if text := strings.Join(eval.Strings(cty.TupleVal(args)), " "); token.MatchString(text) && cty.TupleVal(args).IsWhollyKnown() {
			return cty.StringVal(text)
		}
		return cty.DynamicVal
	})
	w.scopes = map[tfaddr.Module]*eval.Scope{"": e.Root(func(name string) (cty.Value, bool) {
		return planned(Value{doc: p.doc, data: p.variables[name]}), true
	})}
	return w
}

func planned(v Value) cty.Value {
	var value ctyjson.SimpleJSONValue
	if text, err := As[json.RawMessage](v); v.Kind() == Null {
		return cty.NullVal(cty.DynamicPseudoType)
	} else if err != nil || value.UnmarshalJSON(text) != nil {
		return cty.DynamicVal
	}
	return value.Value
}

// prepare notes what an argument reads, before any is evaluated. It reports whether all that it reads of the target shows as tokens.
func (w *wiring) prepare(reads []flow.Read) (shows bool) {
	shows = true
	for _, r := range reads {
		if r.Block == nil || slices.Equal(r.Part, flow.Part{flow.Size}) || slices.Equal(r.Part, flow.Part{flow.Keys}) {
			continue
		}
		block, name, passed := r.Address(), r.Part.Name(), r.Text != flow.Concealed && len(r.Part) <= 1
		if w.passed[block] == nil {
			w.passed[block] = map[string]bool{}
		}
		if earlier, read := w.passed[block][name]; earlier || !read {
			w.passed[block][name] = passed
		}
		shows = shows && (block != w.target || passed && r.Text == flow.Whole)
	}
	return shows
}

// usedIn returns the instances whose tokens are in a value.
func (w *wiring) usedIn(value cty.Value) (used []*Change) {
	targets := w.plan.remaining(w.target)
	for _, match := range token.FindAllStringSubmatch(value.GoString(), -1) { // which has the keys too
		if i, _ := strconv.Atoi(match[1]); i < len(targets) {
			used = append(used, targets[i])
		}
	}
	return used
}

// scope returns that of one instance of a module, or nil if the module is not installed.
func (w *wiring) scope(module tfaddr.Module) *eval.Scope {
	if calls := module.Calls(); w.scopes[module] == nil {
		last, outer := calls[len(calls)-1], w.scope(tfaddr.ModuleOf(calls[:len(calls)-1]...))
		call := outer.Resolve(source.Ref{Kind: "module", Name: last.Name})
		if scope := outer.Instance(call, last.Key).Enter(call); scope != nil {
			w.scopes[module], w.addresses[scope.Frame] = scope, module
		}
	}
	return w.scopes[module]
}

// objects returns the value of a resource, data or module block.
func (w *wiring) objects(scope *eval.Scope, b *source.Block) cty.Value {
	module, known := w.addresses[scope.Frame]
	if !known && scope.Parent != nil { // it stands for several instances
		return cty.DynamicVal
	}
	if b.Type == "module" {
		return scope.Collect(b, maxModuleInstances, func(key tfaddr.Key) cty.Value {
			return w.scope(tfaddr.ModuleOf(append(module.Calls(), tfaddr.Call{Name: b.Labels[0], Key: key})...)).Outputs()
		})
	}
	block, byKey := flow.Site{Scope: scope, Block: b}.Address(), map[tfaddr.Key]cty.Value{}
	for i, c := range w.plan.remaining(block) {
		if c.Address.Module == module {
			byKey[c.Address.Key] = w.object(c, i)
		}
	}
	if b.Type == "ephemeral" || w.plan.Incomplete {
		return scope.Collect(b, len(byKey), func(key tfaddr.Key) cty.Value { return valueOr(byKey[key]) })
	}
	return eval.Gather(b, byKey)
}

const maxModuleInstances = 10_000

func valueOr(v cty.Value) cty.Value {
	if v == cty.NilVal {
		return cty.DynamicVal
	}
	return v
}

// object returns the value of the instance at a position among those of its block.
func (w *wiring) object(c *Change, position int) cty.Value {
	block, attributes := c.Address.Block(), map[string]cty.Value{}
	if c.After.Kind() != Object {
		return cty.DynamicVal
	}
	all, allRead := w.passed[block][""]
	for name, v := range c.After.Members() {
		one, oneRead := w.passed[block][name]
		switch {
		case !allRead && !oneRead:
			attributes[name] = cty.DynamicVal
		case allRead && !all, oneRead && !one, v.Kind() == Null, block != w.target && v.Err() == nil:
			attributes[name] = planned(v)
		case block == w.target:
			attributes[name] = cty.StringVal(fmt.Sprintf(tokenFormat, position))
		default:
			attributes[name] = cty.StringVal("?") // an unknown value would hide the tokens that are joined to it
		}
	}
	return cty.ObjectVal(attributes)
}
