package tfupgrade

import (
	"crypto/sha256"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/forecast"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
)

// A digest stands for some code and all that it reads, up to the resources. Comments and layout do not count.
type digest struct {
	sum       string
	resources []*forecast.Site // at which it stops
	variables []string         // of the root module, that it reads
}

func text(parts ...string) digest { return digest{sum: strings.Join(parts, "\x00")} }

func combine(parts []digest) (all digest) {
	hash := sha256.New()
	for _, part := range parts {
		hash.Write([]byte(part.sum + "\x00"))
		all.resources, all.variables = append(all.resources, part.resources...), append(all.variables, part.variables...)
	}
	return digest{string(hash.Sum(nil)), union(all.resources), union(all.variables)}
}

// A digester makes the digests of one release.
type digester struct {
	*release
	untyped map[string]bool // the variables whose types do not count, by id
	attrs   map[attribute]digest
	dirs    map[string]digest
}

// An attribute is one in a call of a module.
type attribute struct {
	module *source.Tree
	*hcl.Attribute
}

func newDigester(r *release, untyped map[string]bool) *digester {
	return &digester{r, untyped, map[attribute]digest{}, map[string]digest{}}
}

// site returns the digest of all that decides the objects of a site.
func (d *digester) site(site *forecast.Site) digest {
	parts := []digest{d.block(site.Module, site.Block)}
	if site.Holder != nil {
		return parts[0]
	}
	for outer := site.Parent; outer != nil; outer = outer.Parent {
		parts = append(parts, d.repetition(outer), d.attr(outer.Module, outer.Attrs["providers"]))
	}
	for _, m := range d.moves {
		if covers(m.from, d.ids[site]) || covers(m.to, d.ids[site]) {
			parts = append(parts, d.block(m.module, m.block))
		}
	}
	for outer := site; outer != nil && site.Type == "resource"; outer = outer.Parent {
		for _, provider := range outer.Module.OfType("provider") {
			parts = append(parts, d.block(outer.Module, provider))
		}
	}
	return combine(parts)
}

func (d *digester) repetition(site *forecast.Site) digest {
	attr := site.Repetition()
	if attr == nil {
		return digest{}
	}
	return combine([]digest{text(attr.Name), d.attr(site.Module, attr)})
}

func (d *digester) block(m *source.Tree, b *source.Block) digest {
	parts := []digest{text(b.Type)}
	for _, name := range sortedKeys(b.Attrs) {
		if b.Type != "output" || name != "description" {
			parts = append(parts, text(name), d.attr(m, b.Attrs[name]))
		}
	}
	for _, nested := range b.Blocks {
		parts = append(parts, text(nested.Labels...), d.block(m, nested))
	}
	return combine(parts)
}

var (
	fileFunction = regexp.MustCompile(`^(templatefile|file\w*)$`)
	outsidePath  = regexp.MustCompile(`^/?(\.\./)+[^./][^/]*(/|$)`)
)

func (d *digester) attr(m *source.Tree, attr *hcl.Attribute) digest {
	known, done := d.attrs[attribute{m, attr}]
	if done || attr == nil {
		return known
	}
	d.attrs[attribute{m, attr}] = digest{} // which ends a cycle
	var parts []digest
	tokens, _ := hclsyntax.LexExpression(sourceOf(m.Module, attr.Expr), "", hcl.InitialPos)
	for i, token := range tokens {
		if token.Type != hclsyntax.TokenComment && token.Type != hclsyntax.TokenNewline {
			parts = append(parts, text(string(token.Bytes)))
		}
		if token.Type == hclsyntax.TokenOParen && i > 0 && fileFunction.Match(tokens[i-1].Bytes) {
			parts = append(parts, d.files(m.Dir))
		}
		if literal := string(token.Bytes); token.Type == hclsyntax.TokenQuotedLit && outsidePath.MatchString(literal) {
			parts = append(parts, d.files(filepath.Join(m.Dir, outsidePath.FindString(literal))))
		}
	}
	for _, reference := range attr.Expr.Variables() {
		parts = append(parts, d.reference(m, source.RefOf(reference)))
	}
	d.attrs[attribute{m, attr}] = combine(parts)
	return d.attrs[attribute{m, attr}]
}

func (d *digester) reference(m *source.Tree, ref source.Ref) digest {
	var parts []digest
	switch site := d.sites[m.Prefix()+ref.String()]; {
	case ref.Kind == "path":
		return d.files(m.Dir)
	case ref.Kind == "local":
		return d.attr(m, m.Locals[ref.Name])
	case site == nil:
	case site.Type == "resource":
		return digest{sum: d.repetition(site).sum, resources: []*forecast.Site{site}}
	case site.Type == "variable":
		for _, name := range []string{"default", "nullable", "sensitive", "ephemeral", "type"} {
			if name != "type" || !d.untyped[d.ids[site]] {
				parts = append(parts, d.attr(m, site.Attrs[name]))
			}
		}
		if call := site.Parent; call != nil {
			parts = append(parts, d.attr(call.Module, call.Attrs[ref.Name]))
		} else {
			parts = append(parts, digest{variables: []string{ref.Name}})
		}
	case site.Type == "module" && m.Calls[ref.Name] != nil:
		child := m.Calls[ref.Name]
		parts = append(parts, d.repetition(site))
		for _, output := range child.OfType("output") {
			if output.Labels[0] == ref.Member() || d.sites[child.Prefix()+"output."+ref.Member()] == nil {
				parts = append(parts, d.block(child, output))
			}
		}
	default:
		return d.block(m, site.Block)
	}
	return combine(parts)
}

var (
	configFile = regexp.MustCompile(`\.(tf|tofu)(\.json)?$`)
	unreadName = regexp.MustCompile(`^\.(git|terraform)|^(examples|tests?|README\.md|CHANGELOG\.md)$|\.tfstate`)
)

// files returns the digest of a file, or of those in a directory that a module may read.
func (d *digester) files(top string) digest {
	if _, done := d.dirs[top]; !done {
		var parts []digest
		_ = filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
			switch skip := err != nil || path != top && unreadName.MatchString(entry.Name()); {
			case skip && entry != nil && entry.IsDir():
				return fs.SkipDir
			case !skip && !entry.IsDir() && !configFile.MatchString(path):
				content, _ := os.ReadFile(path) // Terraform reports one that it needs and cannot read
				parts = append(parts, combine([]digest{text(strings.TrimPrefix(path, top), string(content))}))
			}
			return nil
		})
		d.dirs[top] = combine(parts)
	}
	return d.dirs[top]
}

// sourceOf returns the text of one of a module's expressions.
func sourceOf(m *source.Module, expr hcl.Expression) []byte {
	at := expr.Range()
	if i := slices.IndexFunc(m.Files, func(f *source.File) bool { return f.Name == filepath.Base(at.Filename) }); i >= 0 {
		return at.SliceBytes(m.Files[i].Bytes)
	}
	return nil
}
