package tfupgrade

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/go-version"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
)

// constraints returns what a tree demands of the versions of Terraform and its providers, by their addresses.
func constraints(tree *source.Tree, tofu bool) map[string]string {
	all := map[string][]string{"required_version": strings.Split(tree.RequiredVersion(), ",")}
	for m := range tree.Modules() {
		providers, _ := m.Providers(tofu) // init reports an invalid source
		for _, p := range providers {
			name := "provider " + p.Address[strings.Index(p.Address, "/")+1:]
			all[name] = append(all[name], p.Constraints...)
		}
	}
	joined := map[string]string{}
	for name, parts := range all {
		for i := range parts {
			parts[i] = strings.TrimSpace(parts[i])
		}
		slices.Sort(parts)
		joined[name] = strings.Trim(strings.Join(slices.Compact(parts), ", "), ", ")
	}
	return joined
}

// compareConstraints finds the versions that callers may no longer use.
func compareConstraints(old, next map[string]string, found findings) {
	for name, was := range old {
		if is := next[name]; excludesMore(was, is) {
			found.add(declared(breaking, kindConstraint, name, "rules out versions that it allowed", cmp.Or(was, "any")+" -> "+is))
		}
	}
}

var versionNumber = regexp.MustCompile(`\d+(\.\d+)*`)

// excludesMore reports whether some version meets one constraint and not the other. If there is one, it is at or just
// past a version that either names, or is the lowest of all.
func excludesMore(was, is string) bool {
	a, err := version.NewConstraint(cmp.Or(was, ">= 0"))
	b, invalid := version.NewConstraint(cmp.Or(is, ">= 0"))
	if err != nil || invalid != nil {
		return false // init reports it
	}
	for _, text := range append(versionNumber.FindAllString(was+" "+is, -1), "0.0.0") {
		named, err := version.NewVersion(text)
		if err != nil {
			continue
		}
		n := named.Segments()
		for _, near := range [][3]int{{n[0], n[1], n[2]}, {n[0], n[1], n[2] + 1}, {n[0], n[1] + 1, 0}, {n[0] + 1, 0, 0}} {
			if v := version.Must(version.NewVersion(fmt.Sprintf("%d.%d.%d", near[0], near[1], near[2]))); a.Check(v) && !b.Check(v) {
				return true
			}
		}
	}
	return false
}
