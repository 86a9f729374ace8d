package cover

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/forecast"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers/schema"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/secret/literals"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfaddr"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

// A Recorder adds what happens to one root module to a profile.
// It is safe for concurrent use, and a nil Recorder does nothing.
type Recorder struct {
	profile *Profile // may be nil
	log     *log     // likewise

	mu     sync.Mutex
	config *forecast.Config
	catalog
	blocks map[string]*forecast.Site   // resource, data and module blocks, by address
	named  map[string][]*forecast.Site // by pattern, once asked for
	err    error

	schemas schema.Listing // nil until they are known
}

// NewRecorder returns a recorder for tree, whose root module is to be known as dir. It records to p, if that is
// not nil, and to the directory in TFRUNNER_COVER, if that is set. With neither it returns nil.
func NewRecorder(p *Profile, tree *source.Tree, dir string) (*Recorder, error) {
	if p != nil && p.muted {
		return nil, nil
	}
	log, err := openLog()
	if err != nil || p == nil && log == nil {
		return nil, err
	}
	r := &Recorder{profile: p, log: log, config: forecast.New(tree), blocks: map[string]*forecast.Site{}, named: map[string][]*forecast.Site{}}
	r.catalog = newCatalog(r.config, dir)
	for _, site := range r.sites {
		if _, isBlock := r.items[itemKey{site.Block, Planned}]; isBlock {
			r.blocks[site.Address()] = site
		}
	}
	for _, m := range r.modules {
		r.save(m, nil)
	}
	return r, r.err
}

// Count makes the parts of the module in dir count in p, and in TFRUNNER_COVER, though nothing may run it.
func Count(p *Profile, dir string) error {
	if !Wanted(p) {
		return nil
	}
	tree, err := source.LoadTree(dir, source.Options{})
	if err == nil {
		_, err = NewRecorder(p, tree, tree.Dir)
	}
	return err
}

// Sibling returns a recorder for another root module, which records where r does.
func (r *Recorder) Sibling(tree *source.Tree, dir string) (*Recorder, error) {
	other, err := NewRecorder(r.profile, tree, dir)
	if err == nil && r.schemas != nil {
		other.Learn(r.schemas, tree)
	}
	return other, err
}

// Learn records the files again, with only the literals masked that the schemas, or the modules that init has installed,
// leave in doubt.
func (r *Recorder) Learn(schemas schema.Listing, installed *source.Tree) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.schemas = schemas
	secrets := literals.Find(r.config.Tree.Completed(installed), schemas)
	for from, m := range r.modules {
		m.Files, m.Exact = texts(from, m.Dir, secrets), true
		r.save(m, nil)
	}
}

// Err returns the first failure to write to TFRUNNER_COVER.
func (r *Recorder) Err() error {
	if r == nil {
		return nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.err
}

// record runs find, and counts one hit for each item that it reports, however often it does.
func (r *Recorder) record(find func(hit func(*forecast.Site, string))) {
	if r == nil {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	hits := map[*Module][]int{}
	find(func(site *forecast.Site, measure string) {
		if i, counted := r.items[itemKey{site.Block, measure}]; counted {
			m := r.modules[site.Module.Module]
			hits[m] = append(hits[m], i)
		}
	})
	for m, items := range hits {
		slices.Sort(items)
		r.save(m, slices.Compact(items))
	}
}

func (r *Recorder) save(m *Module, hits []int) {
	if r.profile != nil {
		r.profile.add(m, hits)
	}
	if r.log != nil && r.err == nil {
		if err := r.log.add(m, hits); err != nil {
			r.err = fmt.Errorf("record coverage in %s: %w", envName, err)
		}
	}
}

// Planned records a plan that succeeded: its blocks, dynamic blocks and variables.
func (r *Recorder) Planned(plan *tfplan.Plan) {
	if r != nil {
		r.PlannedWith(plan, r.variablesOf(plan))
	}
}

// PlannedWith is Planned for a plan or a state that does not hold its variables. Those not given are at their
// defaults. An unknown value counts as another than the default. Overridden holds the module calls that a suite has replaced.
func (r *Recorder) PlannedWith(plan *tfplan.Plan, given map[string]cty.Value, overridden ...string) {
	r.record(func(hit func(*forecast.Site, string)) {
		seen := r.examine(plan, given)
		seen.overridden = overridden
		for _, site := range r.sites {
			switch site.Type {
			case "dynamic":
				if seen.generated(site) {
					hit(site, Dynamic)
				}
			case "variable":
				if seen.exists(site.Parent) && seen.Changes(site) {
					hit(site, Variables)
				}
			case "resource", "data", "module":
				if seen.exists(site) {
					hit(site, Planned)
				}
			}
		}
	})
}

// Applied records that a plan was applied in full. It may also be the state that an apply left.
func (r *Recorder) Applied(plan *tfplan.Plan) {
	r.record(func(hit func(*forecast.Site, string)) {
		seen := r.examine(plan, r.variablesOf(plan))
		for _, site := range r.blocks {
			if seen.exists(site) && (site.Type == "module" || len(seen.objects[site.Address()]) > 0) {
				hit(site, Applied)
			}
		}
	})
}

// Checked records that a check selected by pattern. One that leaves the type open, such as "*", names no resource.
func (r *Recorder) Checked(pattern tfaddr.Pattern) {
	r.record(func(hit func(*forecast.Site, string)) {
		pattern = pattern.Block()
		sites, done := r.named[pattern.String()]
		if !done {
			sites = r.namedBy(pattern)
			r.named[pattern.String()] = sites
		}
		for _, site := range sites {
			hit(site, Checked)
		}
	})
}

func (r *Recorder) namedBy(pattern tfaddr.Pattern) (sites []*forecast.Site) {
	resource, _ := pattern.Resource()
	if site := r.blocks[pattern.String()]; site != nil {
		return append(r.callsAbove(pattern.String()), site)
	}
	for address, site := range r.blocks {
		parsed, err := tfaddr.Parse(address)
		if err == nil && strings.Trim(resource.Type, "*") != "" && pattern.Match(parsed) {
			sites = append(append(sites, site), r.callsAbove(address)...)
		}
	}
	return append(sites, r.callsAbove(pattern.String())...)
}

// callsAbove returns the counted module blocks that an address leads through.
func (r *Recorder) callsAbove(address string) (calls []*forecast.Site) {
	steps := strings.Split(address, ".")
	for i := 2; i < len(steps) && steps[i-2] == "module"; i += 2 {
		if site := r.blocks[strings.Join(steps[:i], ".")]; site != nil {
			calls = append(calls, site)
		}
	}
	return calls
}

// Asserted records the blocks of the root module that the condition of an assert block refers to.
func (r *Recorder) Asserted(condition hcl.Expression) {
	r.record(func(hit func(*forecast.Site, string)) {
		for _, reference := range condition.Variables() {
			if site := r.blocks[source.RefOf(reference).String()]; site != nil {
				hit(site, Checked)
			}
		}
	})
}

// RejectedVariable records that a root variable was rejected, when there is no diagnostic to say by which of its
// validation blocks. Given is as for [Recorder.PlannedWith].
func (r *Recorder) RejectedVariable(name string, given map[string]cty.Value) {
	r.record(func(hit func(*forecast.Site, string)) {
		f := r.forecast(nil, given)
		for _, site := range r.sites {
			if site.Type == "validation" && site.Address() == "var."+name &&
				(len(site.Parent.OfType("validation")) == 1 || f.Rejects(site) == forecast.Yes) {
				hit(site, Validations)
			}
		}
	})
}

// Rejected records the validation block that the detail of one of Terraform's diagnostics names, if it names one.
func (r *Recorder) Rejected(detail string) {
	file, line, found := forecast.ValidationIn(detail)
	r.record(func(hit func(*forecast.Site, string)) {
		for _, site := range r.sites {
			if found && site.Type == "validation" && site.DefRange.Start.Line == line && r.config.File(site) == filepath.Clean(file) {
				hit(site, Validations)
			}
		}
	})
}
