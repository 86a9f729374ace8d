package terragrunt

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
)

// The variables by which a rewritten file learns of the run.
const (
	commandVar = "TFRUNNER_TERRAGRUNT_COMMAND"
	handedVar  = "TFRUNNER_TERRAGRUNT_HANDED" // a JSON object: for a unit's directory, the stand-in that has its outputs
)

const (
	getCommand = `get_env("` + commandVar + `")`
	sourceMark = "/tfrunner-source/is-" // starts a path that is no file, but a unit's source, escaped as in a query
)

// wrappers holds, for an attribute of a block, the expression that takes its place. There its own value is "it".
var wrappers = map[[2]string]string{
	// A dependency that has a sandbox is read from a stand-in.
	{"dependency", "config_path"}: `try(jsondecode(get_env("` + handedVar + `"))[trimsuffix(abspath(startswith(it, "/") ? it : "${get_terragrunt_dir()}/${it}"), "/` + unitFile + `")], it)`,
	// Terragrunt looks for its real command in this list, which is render.
	{"dependency", "mock_outputs_allowed_terraform_commands"}: `try([for c in it : lookup({ (` + getCommand + `) = "render", render = "" }, c, c)], it)`,
	// Terragrunt's find lists what a unit reads, but not its source.
	{"terraform", "source"}: `[try(mark_as_read("` + sourceMark + `${urlencode(it)}"), ""), it][1]`,
}

// calls holds what takes the place of a function that has no arguments, and mockedCalls the text that one gives when AWS is mocked.
var (
	calls       = map[string]string{"get_terraform_command": getCommand, "get_terraform_cli_args": "[" + getCommand + "]"}
	mockedCalls = map[string]string{
		"get_aws_account_id": "123456789012", "get_aws_account_alias": "mock",
		"get_aws_caller_identity_arn": "arn:aws:iam::123456789012:user/mock", "get_aws_caller_identity_user_id": "AIDAMOCK",
	}
)

// A Reach says which files a unit may read beyond those that Terragrunt lists.
type Reach int

// The reaches, from the least.
const (
	Listed    Reach = iota
	DataFiles       // any but a module's configuration and a unit's own file
	AnyFile
)

// traits is what a file's text shows. It is the last line of the rewritten file, and so is kept when a stack copies that.
type traits struct {
	From        string // the original's path
	Reach       Reach
	Source      bool // it sets one
	Backend     bool // it may say where state is kept
	NeedsValues bool // from a stack
}

const traitsMark = "\n# tfrunner: "

func readTraits(path string) (t traits, found bool) {
	text, _ := os.ReadFile(path)
	at := bytes.LastIndex(text, []byte(traitsMark))
	found = at >= 0 && json.Unmarshal(text[at+len(traitsMark):], &t) == nil
	return t, found
}

var (
	mentionsBackend = regexp.MustCompile(`\b(remote_state|download_dir)\b|\bbackend\s+\\?"|\bcloud\s*\{`)
	mentionsVarFile = regexp.MustCompile(`_var_files|-var-file`)
	readsFile       = regexp.MustCompile(`^(file\w*|templatefile|read_tfvars_file|sops_decrypt_file)$`)
	namesConfig     = regexp.MustCompile(`\.(tf|tofu)"|terragrunt\.hcl`)
)

// rewrite returns one of Terragrunt's files as a [View] has it. Every line keeps its number.
// What does not parse, is JSON, or has been rewritten already stays as it is.
func rewrite(text []byte, path string, mockAWS bool) []byte {
	if filepath.Ext(path) != ".hcl" || bytes.Contains(text, []byte(traitsMark)) {
		return text
	}
	file, diags := source.Parse(path, text)
	if diags.HasErrors() {
		return text
	}
	r := rewriter{text: text, mockAWS: mockAWS, traits: traits{From: path, Backend: mentionsBackend.Match(text)}}
	if mentionsVarFile.Match(text) {
		r.Reach = DataFiles
	}
	body := file.Body.(*hclsyntax.Body)
	for _, attr := range body.Attributes {
		r.visit(attr, "")
	}
	for _, block := range body.Blocks {
		r.visit(block, block.Type)
		for name, attr := range block.Body.Attributes {
			if wrapper, found := wrappers[[2]string{block.Type, name}]; found {
				at := attr.Expr.Range()
				r.edits = append(r.edits, edit{at.Start.Byte, at.Start.Byte, "[for it in ["}, edit{at.End.Byte, at.End.Byte, "] : " + wrapper + "][0]"})
				r.Source = r.Source || name == "source"
			}
		}
	}
	return r.result()
}

// An edit replaces a range of bytes.
type edit struct {
	start, end int
	text       string
}

type rewriter struct {
	traits
	text    []byte
	mockAWS bool
	edits   []edit
	values  []hcl.Range // where it uses those of a stack, with no fallback
}

// visit looks at the expressions of a top-level attribute, or of a block of the given type.
func (r *rewriter) visit(top hclsyntax.Node, blockType string) {
	_ = hclsyntax.VisitAll(top, func(node hclsyntax.Node) hcl.Diagnostics {
		switch e := node.(type) {
		case *hclsyntax.Attribute:
			for _, t := range e.Expr.Variables() {
				if t.RootName() == "values" {
					r.values = append(r.values, t.SourceRange())
				}
			}
		case *hclsyntax.FunctionCallExpr:
			if e.Name == "try" || e.Name == "can" {
				r.values = slices.DeleteFunc(r.values, e.Range().Overlaps)
			}
			r.Reach = max(r.Reach, r.reachOf(e, blockType))
			text, found := calls[e.Name]
			if r.mockAWS && mockedCalls[e.Name] != "" { // the name stays, for [trace.reads]
				text, found = fmt.Sprintf("({ %s = %q }.%[1]s)", e.Name, mockedCalls[e.Name]), true
			}
			if at := e.Range(); found && len(e.Args) == 0 && at.Start.Line == at.End.Line {
				r.edits = append(r.edits, edit{at.Start.Byte, at.End.Byte, text})
			}
		}
		return nil
	})
}

func (r *rewriter) reachOf(call *hclsyntax.FunctionCallExpr, blockType string) Reach {
	switch readsConfig := call.Name == "read_terragrunt_config"; {
	case readsConfig && blockType == "locals" && filepath.Base(r.From) != stackFile:
		return Listed
	case call.Name == "run_cmd":
		return AnyFile
	case !readsConfig && !readsFile.MatchString(call.Name) || len(call.Args) == 0:
		return Listed
	case namesConfig.Match(call.Args[0].Range().SliceBytes(r.text)):
		return AnyFile
	}
	return DataFiles
}

func (r *rewriter) result() []byte {
	slices.SortStableFunc(r.edits, func(a, b edit) int { return cmp.Or(a.start-b.start, a.end-b.end) })
	var out strings.Builder
	done := 0
	for _, e := range r.edits {
		out.Write(r.text[done:e.start])
		out.WriteString(e.text)
		done = e.end
	}
	r.NeedsValues = len(r.values) > 0
	line, _ := json.Marshal(r.traits) // it has only plain fields
	return slices.Concat([]byte(out.String()), r.text[done:], []byte(traitsMark), line, []byte("\n"))
}
