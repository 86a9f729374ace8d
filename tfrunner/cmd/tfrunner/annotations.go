package main

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/report"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfaddr"
)

// annotations returns one for each item of each failed check. Few are shown, so every first item comes before any second.
func (p *publication) annotations() []annotation {
	var first, later []annotation
	add := func(plan string, results []report.Result, sources func() *source.Tree) {
		for _, result := range slices.DeleteFunc(slices.Clone(results), func(r report.Result) bool { return r.Err == nil && r.Warning == nil }) {
			for i, message := range failureItems(cmp.Or(result.Err, result.Warning).Error()) {
				a := annotation{title: strings.TrimPrefix(plan+": "+result.Name, ": "), message: message, warning: result.Err == nil}
				if len(first) < maxAnnotations && (i == 0 || len(later) < maxAnnotations) { // or it is only counted
					a.file, a.line = declarationOf(message, sources())
				}
				if i == 0 && !a.warning {
					first = append(first, a)
				} else {
					later = append(later, a)
				}
			}
		}
	}
	for i, r := range p.set.Reports {
		if r.PlanErr == nil && (r.Apply == nil || r.Apply.Err == nil) { // else it is the command's error
			results := r.Results
			if err := r.Plan.Check(); err != nil {
				results = []report.Result{{Name: "planning failed", Err: err}}
			}
			add(r.Title, results, sync.OnceValue(func() *source.Tree { return sourcesIn(p.dirs[i]) }))
		}
	}
	add("", p.set.Results, func() *source.Tree { return nil })
	return append(first, later...)
}

// failureItems splits a check's failure into its items: a line, with the indented ones below it.
func failureItems(failure string) []string {
	var items []string
	start, end := 0, 0
	for line := range strings.Lines(failure) {
		if end > 0 && !strings.HasPrefix(line, " ") {
			items, start = append(items, failure[start:end]), end
		}
		end += len(line)
	}
	return append(items, failure[start:])
}

func sourcesIn(dir string) *source.Tree {
	if dir == "" {
		return nil
	}
	tree, _ := source.LoadTree(dir, source.Options{Tofu: true}) // without it, an annotation only lacks its place
	return tree
}

// declarationOf finds the block of the address that starts a message. For one in a module that is
// not part of the checkout, or one that is no longer declared, it finds the nearest module call.
func declarationOf(message string, tree *source.Tree) (file string, line int) {
	address := leadingAddress(message)
	find := func(blockType string, labels ...string) {
		for _, b := range tree.OfType(blockType) {
			if slices.Equal(b.Labels, labels) {
				file, line = filepath.Join(tree.Dir, filepath.Base(b.DefRange.Filename)), b.DefRange.Start.Line
			}
		}
	}
	for _, call := range address.Module.Calls() {
		if tree == nil {
			return file, line
		}
		find("module", call.Name)
		if tree = tree.Calls[call.Name]; tree != nil && strings.Contains(tree.Dir, ".terraform") {
			tree = nil
		}
	}
	if tree != nil && address.Mode == tfaddr.Data {
		find("data", address.Type, address.Name)
	} else if tree != nil {
		find("resource", address.Type, address.Name)
	}
	return file, line
}

// leadingAddress returns the address before a colon at the start of a message, or the zero one.
func leadingAddress(message string) tfaddr.Address {
	line, _, _ := strings.Cut(message, "\n")
	for i := range min(len(line), 1000) {
		if line[i] == ':' { // or it is one in a key
			if address, err := tfaddr.Parse(line[:i]); err == nil {
				return address
			}
		}
	}
	return tfaddr.Address{}
}
