package flow

import (
	"regexp"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// call is the one account of what each function passes on. One that is not named may make anything of all its arguments.
func (t *tracer) call(at Site, part Part, how Route, e *hclsyntax.FunctionCallExpr) {
	args, name := e.Args, e.Name
	if len(args) == 0 {
		t.constant(cty.DynamicVal, hcl.Range{}, how)
		return
	}
	if last := len(args) - 1; e.ExpandFinal {
		t.follow(at, Part{Size}, compared, args[last])
		switch name {
		case "coalesce", "coalescelist", "concat", "merge":
			t.follow(at, part.under(AnyKey), how.amongOthers(), args[last])
			args = args[:last]
		default:
			name = ""
		}
	}
	if t.origins && slices.Contains([]string{"lower", "upper", "trimspace", "tostring", "sort", "min", "max", "setintersection", "setsubtract"}, name) {
		name = "coalesce"
	}
	// A set is in the order of its elements, and a map in that of its keys.
	if part.startsWith(position) && (name == "toset" || name == "setunion") {
		t.follow(at, nil, deciding, args...)
	} else if part.startsWith(position) && slices.Contains([]string{"keys", "values", "tolist"}, name) && !isList(at.Scope, args[0], MaxSteps) {
		t.follow(at, Part{Keys}, deciding, args...)
	}
	picked := how.amongOthers()
	switch name {
	case "try", "coalesce", "coalescelist", "concat", "merge", "reverse", "tolist", "tomap", "ephemeralasnull", "sensitive":
		t.follow(at, part, picked.secretIf(name == "sensitive"), args...)
	case "nonsensitive":
		if !how.Sensitive {
			picked.Text = Concealed
		}
		t.follow(at, part, picked, args...)
	case "compact", "distinct", "setunion", "toset":
		if part.startsWith(Size) { // which depends on the elements that are equal
			part, picked = nil, compared
		}
		t.follow(at, part, picked, args...)
	case "values":
		if len(part) > 0 && !part.startsWith(Size) {
			part = part.rest().under(AnyKey)
		}
		t.follow(at, part, picked, args...)
	case "flatten":
		t.order(at, part, args[0])
		t.flatten(at, part, picked, args[0])
	case "slice", "one", "element":
		if name != "slice" {
			part = part.under(position)
		} else {
			t.order(at, Part{position}, args[0])
		}
		t.follow(at, part, picked, args[0])
		t.follow(at, nil, deciding, args[1:]...)
	case "lookup":
		t.index(at, part, how, args[0], args[min(1, len(args)-1)])
		t.follow(at, part, picked, args[min(2, len(args)):]...)
	case "keys":
		t.follow(at, Part{Keys}, picked, args...)
	case "length":
		t.follow(at, Part{Size}, how.computing(Concealed), args...)
	case "can":
		t.follow(at, Part{Size}, compared, args...)
	case "format", "formatlist":
		if plainFormat.MatchString(stepFor(at.value(args[0]))) {
			t.follow(at, nil, how.changing(Whole), args...)
		} else {
			t.follow(at, nil, how.computing(Garbled), args...)
		}
	case "join", "setproduct", "tostring", "zipmap":
		changed := how.changing(Whole)
		changed.Embedded = how.Embedded || name == "join"
		t.follow(at, nil, changed, args...)
	case "jsonencode", "yamlencode":
		t.follow(at, nil, how.changing(Recoded), args...)
	case "chomp", "chunklist", "indent", "setintersection", "setsubtract", "sort", "trimspace":
		t.follow(at, nil, how.computing(Whole), args...)
	case "base64decode", "base64encode", "jsondecode", "urlencode", "yamldecode":
		t.follow(at, nil, how.computing(Recoded), args...)
	case "alltrue", "anytrue", "base64sha256", "base64sha512", "bcrypt", "contains", "endswith", "fileexists", "index", "issensitive",
		"md5", "sha1", "sha256", "sha512", "startswith", "strcontains", "tobool", "uuidv5":
		t.follow(at, nil, how.computing(Concealed), args...)
	default:
		t.follow(at, nil, how.computing(Garbled), args...)
	}
}

// plainFormat matches a format whose verbs neither cut nor recode their values.
var plainFormat = regexp.MustCompile(`^([^%\x00]|%(\[\d+\])?[%dsv])*$`)

func (t *tracer) flatten(at Site, part Part, how Route, lists hclsyntax.Expression) {
	const maxDepth = 4
	if part.startsWith(Size) {
		how = compared
	} else if len(part) > 0 {
		part = part.rest().under(AnyIndex)
	}
	for range maxDepth {
		t.follow(at, part, how, lists)
		part = part.under(AnyIndex)
	}
}
