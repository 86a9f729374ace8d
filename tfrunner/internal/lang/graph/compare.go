package graph

import (
	"fmt"
	"slices"
	"strings"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
)

// differences lists the ways in which the sources cannot be those that were planned.
// It quotes no value, since one may be a secret.
func (ds *declarations) differences(planned *Module, prefix string) []string {
	var found []string
	report := func(name, format string, args ...any) {
		found = append(found, prefix+name+" "+fmt.Sprintf(format, args...))
	}

	inPlan := make(map[string]bool, len(planned.Objects))
	for _, o := range planned.Objects {
		inPlan[o.Name] = true
		d := ds.byName[o.Name]
		if d == nil {
			report(o.Name, "is in the plan, but not in the sources")
			continue
		}
		for _, ref := range missingFrom(o.Refs, slices.Concat(d.Refs, d.hidden, d.maybeShown)) {
			report(o.Name, "refers to %s in the plan, but not in the sources", ref)
		}
		for _, ref := range missingFrom(d.Refs, o.Refs) {
			report(o.Name, "refers to %s in the sources, but not in the plan", ref)
		}
		for name, value := range o.Constants {
			if d.contradicts(name, value) {
				report(o.Name, "has another value for %s in the sources than in the plan", name)
			}
		}
	}

	for _, d := range ds.all {
		if d.isAlwaysPlanned() && !inPlan[d.Name] {
			report(d.Name, "is in the sources, but not in the plan")
		}
		for _, ref := range d.Refs {
			if isLocal(ref) && ds.byName[ref] == nil {
				report(ref, "is used, but the sources do not define it")
			}
		}
	}
	return found
}

// isAlwaysPlanned reports whether every engine lists the object in a plan's JSON.
func (d *declaration) isAlwaysPlanned() bool {
	return d.Kind != Local && d.Kind != Import && d.Kind != Provider && !isEphemeral(d.Name)
}

// contradicts reports whether an argument is set to a constant other than the planned one.
// A checkout may have changed the line endings of a heredoc.
func (d *declaration) contradicts(argument, planned string) bool {
	written := (&source.Block{Attrs: d.attrs}).Literal(argument)
	return written != "" && strings.ReplaceAll(written, "\r", "") != strings.ReplaceAll(planned, "\r", "")
}

// missingFrom returns those of want that are not in have.
func missingFrom(want, have []string) []string {
	have = slices.Sorted(slices.Values(have))
	return slices.DeleteFunc(slices.Clone(want), func(ref string) bool {
		_, found := slices.BinarySearch(have, ref)
		return found
	})
}

// mismatch returns the error for the differences, of which it shows the first few.
func mismatch(differences []string) error {
	const most = 5
	slices.Sort(differences)
	differences = slices.Compact(differences)
	if n := len(differences); n > most {
		differences = append(differences[:most], fmt.Sprintf("and %d more", n-most))
	}
	return fmt.Errorf("the sources do not match the plan; name the root module that was planned, or plan again:\n    %s",
		strings.Join(differences, "\n    "))
}
