package tfupgrade

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/inputs"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/forecast"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/mock/madeup"
	"github.com/terraformrunner/terraform-runner/tfrunner/rules"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfaddr"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

// judge makes findings of an outcome, and notes the goals that it has met.
func (c *check) judge(out *outcome) {
	out.shows, out.failed = map[string]bool{}, out.oldErr != nil || len(out.errs) > 0
	if out.example == nil {
		out.Vars = c.old.space.Shown(out.input, cmp.Or(out.created, new(tfplan.Plan)).Mask)
	}
	if out.oldErr != nil {
		c.skip(out.caller)
		return
	}
	if !out.trial {
		c.result.Callers = append(c.result.Callers, out.Caller)
	}
	found := findings{}
	for _, err := range out.errs {
		c.judgeFailure(out, err, found)
	}
	if out.upgrade != nil {
		c.judgeObjects(out, found)
		c.noteReached(out)
	}
	if out.upgrade != nil && !out.upgrade.Errored {
		if out.example == nil {
			c.judgeOutputs(out, found)
		}
		if c.Rules != nil {
			found.addRules(c.Rules.Results(out.upgrade))
		}
	}
	for _, key := range sortedKeys(found) {
		e := found[key]
		if e.by, out.shows[key] = out.caller, true; e.Kind == kindUpdated && c.found[key] == nil {
			c.reachReaders(e.block)
		}
		c.found.add(e)
	}
	if out.example == nil {
		v := c.view(out.input)
		for _, g := range c.goals {
			g.met = g.met || g.aim != reach && (g.aim == fail || !out.failed) && g.holds(v)
		}
	}
}

// skip lists a caller that fails on the old release, unless it is an input and another has failed in the same way in that block.
func (c *check) skip(by *caller) {
	by.Error, _, _ = strings.Cut(by.oldErr.Error(), "\n")
	cause, kind := by.Error, by.Error
	if all := diagnostics(by.oldErr); len(all) > 0 {
		d := all[0]
		by.Error, cause = strings.Join(strings.Fields(strings.Replace(d.String(), "\n", ": ", 1)), " "), d.Summary+d.Detail
		kind = cmp.Or(blockOf(d.Address), d.File) + d.Variable + inputs.Topic(d.Summary)
	}
	if by.trial || by.example == nil && c.skippedKinds[kind] {
		return
	}
	c.skippedKinds[kind] = true
	if first, listed := c.causes[cause]; !listed {
		c.causes[cause] = by.Name
	} else if by.example != nil {
		by.Error = "the same error as for " + first
	}
	c.result.Skipped = append(c.result.Skipped, by.Caller)
}

// judgeFailure makes a finding of each error of the new release that has a cause of its own.
func (c *check) judgeFailure(out *outcome, err error, found findings) {
	c.stuck = c.stuck || failedToInit(err) && out.example == nil
	all := diagnostics(err)
	if len(all) == 0 || failedToInit(err) && (all[0].File == "" || strings.Contains(all[0].Summary, "Core version")) {
		found.add(declared(doubt, kindFails, "the module", "could not be planned here", lines(err.Error())...))
		return
	}
	for _, d := range all {
		file, kind := d.File, inputs.KindOf(d.Summary, d.Detail)
		if out.example != nil {
			file, _ = filepath.Rel(c.origin.dir, filepath.Join(out.example.tree.Dir, file))
		}
		e := declared(breaking, kindFails, fmt.Sprintf("%s:%d", filepath.ToSlash(file), d.Line), "no longer plans: "+d.Summary, lines(d.Detail)...)
		e.topic = inputs.Topic(d.Summary)
		reads := c.next.PlaceAt(file, d.Line).Inputs
		if address, err := tfaddr.Parse(d.Address); err == nil {
			e.Objects = []string{out.example.locate(address).rename(d.Address)}
		}
		switch {
		case d.Variable != "":
			e.Subject, e.Summary = "var."+d.Variable, "refuses a value that it took: "+d.Summary
		case len(shared(reads, out.edited)) > 0, out.example != nil && out.example.excuses(d):
			continue
		case madeup.Token.MatchString(d.Summary+d.Detail) || d.MockAdvice != "":
			e.severity, e.Summary = doubt, "fails, perhaps only for a value that a mock made up: "+d.Summary
		case kind != inputs.Rejection && out.example == nil && len(c.old.space.Suspects(out.input.Only(reads), kind)) > 0:
			e.severity, e.Summary = doubt, "fails, perhaps only for a generated value: "+d.Summary
		}
		found.add(e)
	}
}

func lines(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == '\n' })
}

// noteReached meets the goal of each block that has an object which the new release has planned.
func (c *check) noteReached(out *outcome) {
	planned, objects := map[tfaddr.Address]bool{}, map[string][]tfplan.Value{}
	for _, change := range out.upgrade.Resources() {
		planned[cmp.Or(change.PreviousAddress, change.Address)] = !change.Skipped
	}
	for _, err := range out.errs {
		for _, d := range diagnostics(err) {
			address, _ := tfaddr.Parse(d.Address) // it may name no object
			planned[address] = true
		}
	}
	for _, change := range out.created.Resources() {
		if at := out.example.locate(change.Address); at.whole && (planned[change.Address] || !out.upgrade.Errored) {
			block := at.block(change.Address)
			objects[block] = append(objects[block], change.After)
		}
	}
	f := c.old.space.Forecast(out.input)
	for block, values := range objects {
		for id, g := range c.reaching {
			if site := g.site; g.met || !covers(site.Address(), block) {
				continue
			} else if site.Holder == nil || out.example != nil || f.Reaches(site) != forecast.No {
				c.reaching[id].met = slices.ContainsFunc(values, func(v tfplan.Value) bool { return hasBlock(v, site.Path) })
			}
		}
	}
}

// hasBlock reports whether an object has a nested block at a path of block types.
func hasBlock(v tfplan.Value, path []string) bool {
	if len(path) == 0 || v.Kind() == tfplan.Unknown {
		return true
	}
	nested := v.Members()[path[0]]
	if nested.Kind() == tfplan.List {
		return slices.ContainsFunc(nested.Elements(), func(v tfplan.Value) bool { return hasBlock(v, path[1:]) })
	}
	return nested.Kind() > tfplan.Null && hasBlock(nested, path[1:])
}

// judgeOutputs compares the outputs that both releases have.
func (c *check) judgeOutputs(out *outcome, found findings) {
	before, after, noisy := out.created.Outputs(), out.upgrade.Outputs(), map[string]bool{}
	was, is := outputTypes(out.again), outputTypes(cmp.Or(out.settled, out.upgrade))
	if out.again != nil {
		for _, o := range out.again.OutputChanges() {
			noisy[o.Name] = true
		}
	}
	for _, name := range sortedKeys(after) {
		id := "output." + name
		if c.old.sites[id] == nil {
			continue
		}
		edited := len(shared(out.edited, c.old.InputsOf(c.old.sites[id], c.old.sites[id].Attrs["value"]))) > 0
		if g := c.reaching[id]; g != nil {
			g.met = g.met || after[name].IsKnown() || out.settled != nil || noisy[name]
		}
		if after[name].IsSensitive() && !before[name].IsSensitive() && c.old.sites[id].Literal("sensitive") != "true" {
			found.add(declared(breaking, kindOutput, id, "is newly sensitive"))
		}
		if how := retyped(was[name], is[name], name); how != "" && !edited {
			e := declared(breaking, kindOutput, id, "has another type", out.upgrade.Mask(how))
			e.topic = "type"
			found.add(e)
			noisy[name] = true
		}
	}
	for _, o := range out.upgrade.OutputChanges() {
		if o.Action == tfplan.Update && o.After.IsKnown() && !o.After.Equal(o.Before) && !noisy[o.Name] && len(out.edited) == 0 {
			found.add(declared(safe, kindOutput, "output."+o.Name, "has another value", describe(o.Diff())...))
		}
	}
}

// outputTypes returns the types of a plan's outputs, as far as they are known.
func outputTypes(plan *tfplan.Plan) map[string]cty.Type {
	var document struct {
		Values struct {
			Outputs map[string]struct{ Type cty.Type }
		} `json:"planned_values"`
	}
	if plan != nil {
		_ = json.Unmarshal(plan.JSON(), &document) // it has been parsed before
	}
	types := map[string]cty.Type{}
	for name, output := range document.Values.Outputs {
		types[name] = output.Type
	}
	return types
}

func (all findings) addRules(results []rules.Result) {
	for _, r := range results {
		if r.Err != nil {
			all.add(declared(violation, kindRule, fmt.Sprintf("rule %q", r.Name), "fails", lines(r.Err.Error())...))
		} else if r.Warning != nil {
			all.add(declared(warning, kindRule, fmt.Sprintf("rule %q", r.Name), "warns", lines(r.Warning.Error())...))
		}
	}
}

// excuses reports whether an error in an example only follows from an output that is removed or newly sensitive.
func (e *example) excuses(d tfrunner.Diagnostic) bool {
	return e.nulled && filepath.Dir(d.File) == "." || e.marked && d.Summary == "Output refers to sensitive values"
}
