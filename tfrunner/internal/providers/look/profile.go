package look

import (
	"cmp"
	"embed"
	"io/fs"
	"regexp"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/gohcl"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

//go:embed profiles/*.hcl
var profileFiles embed.FS

// A profile says how to look for the objects of some types. Its expressions see the planned object as self, and its type as type.
// Where several blocks match a type, each setting comes from the first that has it.
type profile struct {
	Types string `hcl:"types,label"` // a regular expression

	// Skip is for types that are no object of their own: they exist only in the state, or only wait for something.
	Skip bool `hcl:"skip,optional"`
	// ID is what a read needs as the id, or null if it cannot be known before the create.
	// It may call data(TYPE, ARGUMENTS), which reads a data source.
	ID *hcl.Attribute `hcl:"id,optional"`
	// Names lists the arguments, besides those in ID, that choose which object is meant. "*" stands for the required ones.
	Names []string `hcl:"names,optional"`
	// Needs lists further arguments that a read must be sent, such as a document that holds the name.
	Needs []string `hcl:"needs,optional"`
	// Parts is for a type that manages a part of another object, such as some of its labels.
	// The object is there if a read fills one of these arguments.
	Parts []string `hcl:"parts,optional"`
	// Parents gives, by type, the ids or names of what the object hangs from, in place of its naming arguments.
	Parents *hcl.Attribute `hcl:"parents,optional"`
	// TakesOver is true if the create is meant to replace what is there, so that it needs a look which finds nothing.
	TakesOver *hcl.Attribute `hcl:"takes_over,optional"`
	// Upsert is for types whose create succeeds on an object that exists, so that it cannot go ahead after a look that fails.
	Upsert bool `hcl:"upsert,optional"`
	// Lingers is for types whose delete only begins the removal, so that a look after it shows nothing.
	Lingers bool `hcl:"lingers,optional"`
	// Serves lists the attributes with the address of a new server, on which everything is new too.
	Serves []string `hcl:"serves,optional"`

	pattern *regexp.Regexp
}

// profiles panics on a fault, since the files are embedded and a test reads them all.
var profiles = sync.OnceValue(func() (all []profile) {
	names, _ := fs.Glob(profileFiles, "profiles/*.hcl") // the pattern is valid
	for _, name := range names {
		var content struct {
			Profiles []profile `hcl:"type,block"`
		}
		text, _ := profileFiles.ReadFile(name)
		file, diags := hclsyntax.ParseConfig(text, name, hcl.InitialPos)
		if diags = append(diags, gohcl.DecodeBody(file.Body, nil, &content)...); diags.HasErrors() {
			panic(diags)
		}
		for _, p := range content.Profiles {
			p.pattern = regexp.MustCompile("^(?:" + p.Types + ")$")
			all = append(all, p)
		}
	}
	return all
})

var profileByType sync.Map

// profileFor merges the blocks that match a type.
func profileFor(typeName string) *profile {
	if known, ok := profileByType.Load(typeName); ok {
		return known.(*profile)
	}
	merged := new(profile)
	for _, p := range profiles() {
		if !p.pattern.MatchString(typeName) {
			continue
		}
		merged.Skip, merged.Upsert, merged.Lingers = merged.Skip || p.Skip, merged.Upsert || p.Upsert, merged.Lingers || p.Lingers
		merged.Needs = append(merged.Needs, p.Needs...)
		merged.Names, merged.Parts, merged.Serves = append(merged.Names, p.Names...), append(merged.Parts, p.Parts...), append(merged.Serves, p.Serves...)
		merged.ID, merged.Parents, merged.TakesOver = cmp.Or(merged.ID, p.ID), cmp.Or(merged.Parents, p.Parents), cmp.Or(merged.TakesOver, p.TakesOver)
	}
	profileByType.Store(typeName, merged)
	return merged
}

// Skips reports whether the objects of a type are never looked for.
func Skips(typeName string) bool { return profileFor(typeName).Skip }
