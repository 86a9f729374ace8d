// Package graph reduces a configuration to what its dependency graph is made of: the objects
// of each module, and the names that each refers to.
//
// A plan's JSON gives an outline with parts missing. The module's sources give a whole one.
// [Link] holds the two against each other, and joins the modules into one graph.
package graph

import (
	"strconv"
	"strings"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
)

// A Module is a module as a plan's JSON shows it.
type Module struct {
	Objects []Object
	Calls   map[string]*Module

	declared bool // it was made from the sources, so it cannot differ from them
}

// Declared returns the outline of a tree, for a plan that was made from it and lacks its configuration, as a test run's does.
func Declared(tree *source.Tree) *Module {
	m := &Module{Calls: map[string]*Module{}, declared: true}
	for _, d := range declare(tree.Module).all {
		m.Objects = append(m.Objects, d.Object)
	}
	for name, child := range tree.Calls {
		if child != nil {
			m.Calls[name] = Declared(child)
		}
	}
	return m
}

// Size returns about how many names the graph of m will have.
func (m *Module) Size() int {
	size := len(m.Objects) + len(m.Objects)/16 + 1 // some are locals, which a plan does not list
	for _, child := range m.Calls {
		size += child.Size()
	}
	return size
}

// Kind says what an [Object] is.
type Kind uint8

// The kinds of object, and the form of their names.
const (
	Resource Kind = iota // aws_vpc.main, data.aws_ami.base, ephemeral.random_password.db
	Variable             // var.cidr
	Output               // output.id
	Call                 // module.net
	Argument             // module.net.var.cidr, as the caller sets it
	Provider             // provider.aws, provider.aws.west
	Local                // local.tags
	Import               // the address of the block that is imported into
)

// An Object is a part of a module that can refer to others.
type Object struct {
	Kind Kind
	Name string   // within its module
	Refs []string // as [Ref] returns them

	// Provider is a resource's provider configuration. A plan gives the full name of
	// that object; sources give "aws.west", which depends on how the module is called.
	Provider string

	// Constants holds the arguments that a plan shows as plain strings, numbers or bools.
	Constants map[string]string
}

// Ref returns what a reference in a plan's JSON, such as aws_subnet.app[0].id, leads to:
//
//	aws_subnet.app, data.aws_ami.base, local.tags, var.cidr
//	module.net      the module as a whole
//	module.net.id   one output of it, whatever the instance
//
// It returns "" for count.index and the like, which lead to no object.
func Ref(traversal string) string {
	traversal = strings.TrimPrefix(traversal, "resource.")
	root, _, _ := strings.Cut(traversal, ".")
	switch root {
	case "count", "each", "self", "path", "terraform", "tofu":
		return ""
	case "data", "ephemeral":
		return firstNames(traversal, 3)
	case "module":
		call := firstNames(traversal, 2)
		if rest, ok := strings.CutPrefix(skipKey(traversal[len(call):]), "."); ok && call != "" {
			return call + "." + firstNames(rest, 1)
		}
		return call
	default:
		return firstNames(traversal, 2)
	}
}

// firstNames returns the start of a traversal up to its nth name, or "" if a key or the end comes sooner.
func firstNames(traversal string, n int) string {
	for i := range len(traversal) + 1 {
		isDot := i < len(traversal) && traversal[i] == '.'
		if isDot || i == len(traversal) || traversal[i] == '[' {
			if n--; n == 0 {
				return traversal[:i]
			} else if !isDot {
				break
			}
		}
	}
	return ""
}

// skipKey returns text without the key in brackets that it starts with, if any.
func skipKey(text string) string {
	inside, ok := strings.CutPrefix(text, "[")
	if !ok {
		return text
	}
	quoted, _ := strconv.QuotedPrefix(inside) // empty for a number
	_, rest, _ := strings.Cut(inside[len(quoted):], "]")
	return rest
}

func isEphemeral(name string) bool { return strings.HasPrefix(name, "ephemeral.") }

func isLocal(name string) bool { return strings.HasPrefix(name, "local.") }
