package mock

import (
	"embed"
	"fmt"
	"io/fs"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/gohcl"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/tffunc"
)

//go:embed profiles/*.hcl
var profileFiles embed.FS

// A profileFile says how to run one provider offline, and what its values look like.
// Patterns are regular expressions. Those for attributes match the end of "TYPE.PATH", without indexes.
type profileFile struct {
	Sources []string `hcl:"sources,optional"` // "NAMESPACE/NAME", on any registry

	// The provider block that the real provider gets. Arguments that its version lacks are left out.
	Keep     []string            `hcl:"keep,optional"`     // what it gets of the module's block, besides common.hcl's
	FromEnv  map[string][]string `hcl:"from_env,optional"` // variables that stand in for a kept argument
	Defaults cty.Value           `hcl:"defaults,optional"` // for kept arguments that are still not set
	Set      hcl.Expression      `hcl:"set,optional"`      // the others; may use listener (our server's URL) and arguments (their names)

	Env     map[string]string `hcl:"env,optional"`      // for its process
	KeepEnv []string          `hcl:"keep_env,optional"` // patterns of the caller's variables that it gets too

	// The calls that the provider makes as it is configured or plans, and that our server answers.
	Endpoints []string   `hcl:"endpoints,optional"` // variables that are set to the server's URL
	Pages     [][]string `hcl:"pages,optional"`     // pattern for the start of "PATH OPERATION BODY", and [answer]

	Offline     []string            `hcl:"offline,optional"`     // patterns of the data sources that need no API
	Unselective []string            `hcl:"unselective,optional"` // arguments of data sources that rule out no object
	Mirrors     map[string][]string `hcl:"mirrors,optional"`     // by type of resource, an attribute and the argument that it repeats

	Values   hcl.Expression    `hcl:"values,optional"`   // words for forms; may use the kept arguments
	MadeUp   map[string]string `hcl:"made_up,optional"`  // likewise, but what uses them is made up
	Assigned []string          `hcl:"assigned,optional"` // optional arguments that the cloud always gives a value
	Unset    []string          `hcl:"unset,optional"`    // those that it is known to leave empty or false
	Null     []string          `hcl:"null,optional"`     // those that it is known to leave null
	Absent   []string          `hcl:"absent,optional"`   // blocks that it does not add, though it may
	Exact    [][]string        `hcl:"exact,optional"`    // pattern and [form], where that is just what the cloud gives
	Forms    [][]string        `hcl:"forms,optional"`    // the same, where it only looks right
}

// A Profile is a profileFile, joined with the common one.
type Profile struct {
	profileFile
	common *profileFile // nil if that is all there is

	keepEnv, offline, unselective, assigned, unset, null, absent *regexp.Regexp
	pages                                                        []*regexp.Regexp
	forms                                                        []form
	formsByName                                                  sync.Map // "TYPE.PATH": those that match it
}

var profiles = sync.OnceValue(func() map[string]func() *Profile {
	common := readProfile("profiles/common.hcl")
	all := map[string]func() *Profile{"": sync.OnceValue(func() *Profile { return common.compile(nil) })}
	names, _ := fs.Glob(profileFiles, "profiles/*.hcl") // the pattern is valid
	for _, name := range names {
		file := readProfile(name)
		compiled := sync.OnceValue(func() *Profile { return file.compile(&common) })
		for _, source := range file.Sources {
			all[source] = compiled
		}
	}
	return all
})

// ProfileFor returns the profile of the provider with the given full address. One that has none gets the common one.
func ProfileFor(address string) *Profile {
	_, source, _ := strings.Cut(address, "/")
	if profile := profiles()[source]; profile != nil {
		return profile()
	}
	return profiles()[""]()
}

// readProfile panics on a fault, since the files are embedded and a test reads them all.
func readProfile(name string) (p profileFile) {
	text, _ := profileFiles.ReadFile(name)
	file, diags := hclsyntax.ParseConfig(text, name, hcl.InitialPos)
	if diags = append(diags, gohcl.DecodeBody(file.Body, &hcl.EvalContext{Functions: tffunc.Pure()}, &p)...); diags.HasErrors() {
		panic(diags)
	}
	return p
}

func (f profileFile) compile(common *profileFile) *Profile {
	if common != nil {
		f.Keep, f.Assigned, f.Forms = slices.Concat(f.Keep, common.Keep), slices.Concat(f.Assigned, common.Assigned), slices.Concat(f.Forms, common.Forms)
		f.Unselective = slices.Concat(f.Unselective, common.Unselective)
		f.Unset, f.MadeUp = slices.Concat(f.Unset, common.Unset), merged(common.MadeUp, f.MadeUp)
	}
	p := &Profile{
		profileFile: f, common: common,
		keepEnv: anyOf("^", f.KeepEnv...), offline: anyOf("^", f.Offline...), assigned: anyOf("", f.Assigned...),
		unset: anyOf("", f.Unset...), null: anyOf("^", f.Null...), absent: anyOf("^", f.Absent...), unselective: anyOf("", f.Unselective...),
	}
	for _, pair := range f.Pages {
		p.pages = append(p.pages, regexp.MustCompile("^"+pair[0]))
	}
	for _, pair := range f.Exact {
		p.forms = append(p.forms, form{anyOf("^", pair[0]), pair[1], true})
	}
	for _, pair := range f.Forms {
		p.forms = append(p.forms, form{anyOf("", pair[0]), pair[1], false})
	}
	return p
}

// anyOf matches a name that ends in a match of one of the patterns.
func anyOf(start string, patterns ...string) *regexp.Regexp {
	if len(patterns) == 0 {
		return regexp.MustCompile(`^\b$`)
	}
	return regexp.MustCompile(fmt.Sprintf("%s(?:%s)$", start, strings.Join(patterns, "|")))
}

func merged[V any](layers ...map[string]V) map[string]V {
	all := map[string]V{}
	for _, layer := range layers {
		maps.Copy(all, layer)
	}
	return all
}

// configures reports whether the profile knows how to configure its provider.
func (p *Profile) configures() bool { return p.common != nil }

// formsFor returns the forms for "TYPE.PATH", the best first.
func (p *Profile) formsFor(name string) []form {
	found, ok := p.formsByName.Load(name)
	if !ok {
		found = slices.DeleteFunc(slices.Clone(p.forms), func(f form) bool { return !f.pattern.MatchString(name) })
		p.formsByName.Store(name, found)
	}
	return found.([]form)
}

// Page returns the answer to a call of the provider, given as "PATH OPERATION BODY".
func (p *Profile) Page(call string) (answer string, found bool) {
	for i, pattern := range p.pages {
		if pattern.MatchString(call) {
			return p.Pages[i][1], true
		}
	}
	return "", false
}

// harmless matches the variables that every process may need, and that hold no credentials.
var harmless = regexp.MustCompile(`^(?i:PATH|TMPDIR|TMP|TEMP|SYSTEMROOT|LANG|TZ|GOGC|LD_LIBRARY_PATH)$`)

// Environment returns what the provider's process gets in place of the caller's environment.
func (p *Profile) Environment(callers map[string]string) map[string]string {
	env := merged(callers)
	maps.DeleteFunc(env, func(name, _ string) bool { return !harmless.MatchString(name) })
	return merged(env, p.keptVariables(callers), p.Env)
}

// keptVariables returns those of the caller's that are settings of the provider.
func (p *Profile) keptVariables(callers map[string]string) map[string]string {
	env := merged(callers)
	maps.DeleteFunc(env, func(name, _ string) bool { return !p.keepEnv.MatchString(name) })
	return env
}

// evaluate returns the members of an object in a profile, which may refer to the given strings.
func evaluate(object hcl.Expression, variables map[string]string) map[string]cty.Value {
	scope := &hcl.EvalContext{Variables: map[string]cty.Value{}, Functions: tffunc.Pure()}
	for name, text := range variables {
		scope.Variables[name] = cty.StringVal(text)
	}
	value, diags := object.Value(scope)
	if diags.HasErrors() || value.IsNull() { // as when this version of the provider lacks an argument
		return nil
	}
	return value.AsValueMap()
}
