package mockset

import (
	"fmt"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/source"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/tffunc"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/mock"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfaddr"
)

var (
	fileSchema = &hcl.BodySchema{
		Attributes: []hcl.AttributeSchema{{Name: "override_during"}},
		Blocks: []hcl.BlockHeaderSchema{
			{Type: "mock_resource", LabelNames: []string{"type"}},
			{Type: "mock_data", LabelNames: []string{"type"}},
			{Type: "mock_ephemeral", LabelNames: []string{"type"}},
			{Type: "override_data"}, {Type: "override_resource"}, {Type: "override_module"},
		},
	}
	stubSchema     = &hcl.BodySchema{Attributes: []hcl.AttributeSchema{{Name: "defaults"}, {Name: "override_during"}}}
	overrideSchema = &hcl.BodySchema{Attributes: []hcl.AttributeSchema{{Name: "target", Required: true}, {Name: "values"}, {Name: "override_during"}}}

	kinds = map[string]mock.Kind{"mock_resource": mock.Resource, "mock_data": mock.DataSource, "mock_ephemeral": mock.Ephemeral}
)

// A fileReader reads one mock file.
type fileReader struct {
	text  []byte
	spec  Spec
	diags hcl.Diagnostics
}

// ParseFile reads a file in the form of Terraform's .tfmock.hcl.
func ParseFile(name string, text []byte) (Spec, hcl.Diagnostics) {
	file, diags := source.Parse(name, text)
	if diags.HasErrors() {
		return Spec{}, diags
	}
	r := fileReader{text: file.Bytes, spec: Spec{Stubs: mock.Stubs{}, RemoteStates: map[string]map[string]any{}}}
	content := r.content(file.Body, fileSchema)
	inPlan := r.duringPlan(content, false)
	for _, block := range content.Blocks {
		if kind, isStub := kinds[block.Type]; isStub {
			r.readStub(block, mock.Type{Kind: kind, Name: block.Labels[0]}, inPlan)
		} else {
			r.readOverride(block)
		}
	}
	if len(content.Blocks) == 0 && !r.diags.HasErrors() { // or real objects would be created in its name
		r.reject(hcl.Range{Filename: name, Start: hcl.InitialPos, End: hcl.InitialPos}, "Empty mock file", "It has no block, so it mocks nothing.")
	}
	return r.spec, r.diags
}

func (r *fileReader) reject(at hcl.Range, summary, format string, args ...any) {
	r.diags = append(r.diags, &hcl.Diagnostic{Severity: hcl.DiagError, Subject: &at, Summary: summary, Detail: fmt.Sprintf(format, args...)})
}

func (r *fileReader) content(body hcl.Body, schema *hcl.BodySchema) *hcl.BodyContent {
	content, diags := body.Content(schema)
	r.diags = append(r.diags, diags...)
	return content
}

func (r *fileReader) duringPlan(content *hcl.BodyContent, otherwise bool) bool {
	attr := content.Attributes["override_during"]
	if attr == nil {
		return otherwise
	}
	word := hcl.ExprAsKeyword(attr.Expr)
	if word != "plan" && word != "apply" {
		r.reject(attr.Range, "Invalid override_during", "It must be plan or apply, without quotes.")
	}
	return word == "plan"
}

// object returns the members of an attribute that is an object, if it is set.
func (r *fileReader) object(attr *hcl.Attribute) map[string]any {
	if attr == nil {
		return nil
	}
	value, diags := attr.Expr.Value(&hcl.EvalContext{Functions: tffunc.Pure()})
	if r.diags = append(r.diags, diags...); diags.HasErrors() {
		return nil
	}
	members, err := mock.ToGo(value)
	if err != nil {
		r.reject(attr.Range, "Invalid "+attr.Name, "It must be an object of attributes, such as { id = \"a\" }.")
	}
	return members
}

func (r *fileReader) readStub(block *hcl.Block, t mock.Type, inPlan bool) {
	content := r.content(block.Body, stubSchema)
	values := r.object(content.Attributes["defaults"])
	if !hclsyntax.ValidIdentifier(t.Name) {
		r.reject(block.LabelRanges[0], "Invalid type name", "The label of a %s block is a type, such as \"aws_instance\".", block.Type)
	} else if _, again := r.spec.Stubs[t]; again {
		r.reject(block.DefRange, "Duplicate "+block.Type+" block", "The file has one for %s already.", t.Name)
	} else if t == remoteState {
		r.addRemoteState(block, anyRemoteState, values)
	} else {
		r.spec.Stubs[t] = mock.Stub{Values: values, KnownInPlan: r.duringPlan(content, inPlan)}
	}
}

func (r *fileReader) readOverride(block *hcl.Block) {
	var target tfaddr.Address
	content, _, _ := block.Body.PartialContent(overrideSchema)
	if attr := content.Attributes["target"]; attr != nil {
		target, _ = tfaddr.Parse(string(attr.Expr.Range().SliceBytes(r.text)))
	}
	if block.Type != "override_data" || !isRemoteState(target) {
		r.reject(block.DefRange, "Unsupported override", "Only override_data whose target is a terraform_remote_state is supported. "+
			"A provider is not told an object's address, so stub the whole type with mock_resource or mock_data.")
		return
	}
	r.addRemoteState(block, target.String(), r.object(r.content(block.Body, overrideSchema).Attributes["values"]))
}

func (r *fileReader) addRemoteState(block *hcl.Block, address string, values map[string]any) {
	outputs, ok := values["outputs"].(map[string]any)
	if _, again := r.spec.RemoteStates[address]; again {
		r.reject(block.DefRange, "Duplicate "+block.Type+" block", "The file has one for this remote state already.")
	} else if (!ok || len(values) > 1) && !r.diags.HasErrors() {
		r.reject(block.DefRange, "Invalid remote state", "Give its outputs and nothing else, as in { outputs = { vpc_id = \"vpc-1\" } }.")
	}
	r.spec.RemoteStates[address] = outputs
}
