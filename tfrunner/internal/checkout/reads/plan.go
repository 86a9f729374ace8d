package reads

import (
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/eval"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sandbox/guard"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sys/fspath"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/text/setting"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfaddr"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

// Bind returns the files that an apply of plan reads, and those in include. The scope is that of the root module.
func Bind(root *eval.Scope, plan *tfplan.Plan, include []string) (Binding, error) {
	b := newBinder(root.Tree)
	changes := append(plan.Changes(), plan.Invocations()...)
	for _, c := range changes {
		name, err := tfplan.As[string](c.After.At(guard.FileAttribute(c.Address.Type)))
		if err == nil && c.Action != tfplan.Move && (c.Address.Mode == tfaddr.Managed || c.Address.Type == "archive_file") {
			b.Files[b.locate(b.root, name).name] = written
		}
	}
	for _, name := range include {
		l := b.locate(b.root, name)
		if info, err := os.Stat(l.path); err != nil {
			return Binding{}, fmt.Errorf("use %s: %w", setting.Include, err)
		} else if info.IsDir() {
			b.directory(l, true)
		} else {
			b.file(l)
		}
	}
	v := values{b, map[[2]string]bool{}}
	for _, c := range changes {
		if c.Action != tfplan.Move && c.Action != tfplan.Import {
			v.walk(c, "", c.After)
		}
	}
	newModuleReader(b, changes).module(root)
	if b.err != nil {
		return Binding{}, fmt.Errorf("read the files that the apply needs: %w", b.err)
	}
	return b.Binding, nil
}

var (
	// namesContent matches the arguments in which providers take the path of what they deploy.
	namesContent = regexp.MustCompile(`^(source(_dir|_file|_path)?|filename|chart|context|dockerfile|(zip|zip_deploy|content|template)_(file|path))$`)
	// namesCommand matches those in which an action or a data source takes one.
	namesCommand = regexp.MustCompile(`^(command|program|arguments|args|script)$`)
	// describes matches those that only describe an object.
	describes = regexp.MustCompile(`^(tags|tags_all|labels|annotations|description)$`)
)

// values finds paths among the planned values.
type values struct {
	*binder
	seen map[[2]string]bool // by the name of an argument and its text
}

func (v values) walk(c *tfplan.Change, name string, value tfplan.Value) {
	for _, element := range value.Elements() {
		v.walk(c, name, element)
	}
	for name, member := range value.Members() {
		if !describes.MatchString(name) {
			v.walk(c, name, member)
		}
	}
	if value.Kind() != tfplan.String {
		return
	}
	text, _ := tfplan.As[string](value)
	if runs := c.Action == tfplan.Invoke || c.Action == tfplan.Read; runs && namesCommand.MatchString(name) {
		dir, _ := tfplan.As[string](c.After.At("working_dir"))
		other, _ := tfplan.As[string](c.After.At("working_directory"))
		v.command(text, fspath.From(v.root, dir+other), "")
		return
	}
	if strings.HasPrefix(text, "{") || strings.HasPrefix(text, "[") { // as in the plan of a build
		v.embedded(value.JSON())
		return
	}
	if text == "" || len(text) > maxPath || strings.ContainsAny(text, "\n{") || strings.Contains(text, "://") || v.seen[[2]string{name, text}] {
		return
	}
	v.seen[[2]string{name, text}] = true
	if l := v.locate(v.root, text); namesContent.MatchString(name) && (!value.IsMasked() || exists(l)) { // a secret is no name to record
		v.content(l)
	} else {
		v.mention(l, strings.Contains(text, "/"))
	}
}

// embedded finds paths in the JSON that a string holds, where names say nothing.
func (v values) embedded(value tfplan.Value) {
	for _, part := range slices.AppendSeq(value.Elements(), maps.Values(value.Members())) {
		v.embedded(part)
	}
	if value.Kind() == tfplan.String {
		v.walk(&tfplan.Change{}, "", value)
	}
}

func exists(l location) bool {
	_, err := os.Stat(l.path)
	return err == nil
}
