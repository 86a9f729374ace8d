package providers

import (
	"context"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/eval"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers/wire"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sandbox/guard"
)

// guardFiles refuses a change that would write over a file outside the copy. The plan has been checked
// for that already, but it does not hold a name that is known only during the apply.
func (p *proxy) guardFiles(ctx context.Context, c call, next handler) (wire.Message, error) {
	if p.files == nil || c.method != wire.ReadResource && c.method != wire.ApplyChange {
		return next(ctx, c)
	}
	attribute := guard.FileAttribute(c.request.Text(typeField))
	if attribute == "" {
		return next(ctx, c)
	}
	for _, name := range p.stringsOf(c, applyPrior, attribute) { // a read has its state in the same field
		p.files.Own(name)
	}
	if c.method == wire.ApplyChange {
		for _, name := range p.stringsOf(c, applyPlanned, attribute) {
			if err := p.files.Check(name); err != nil {
				return refuseChange(c, "File exists", "Not applied, because "+err.Error()+"."), nil //nolint:nilerr // Terraform gets it as a diagnostic
			}
			p.files.Own(name)
		}
	}
	return next(ctx, c)
}

// guardDataFiles is guardFiles for a data source, which writes its file during a plan.
func (p *proxy) guardDataFiles(ctx context.Context, c call, next handler) (response wire.Message, err error) {
	const config = 2
	attribute := guard.DataAttribute(c.request.Text(typeField))
	if p.files == nil || c.method != wire.ReadDataSource || attribute == "" {
		return next(ctx, c)
	}
	names := p.stringsOf(c, config, attribute)
	if len(names) == 0 {
		return next(ctx, c)
	}
	if refusal := p.files.Rewrite(ctx, names[0], func() { response, err = next(ctx, c) }); refusal != nil {
		return wire.Message{}.With(c.method.Diagnostics(), wire.Failure("File exists", "Not read, because "+refusal.Error()+".")), nil //nolint:nilerr // Terraform gets it as a diagnostic
	}
	return response, err
}

// stringsOf returns the strings in one attribute of a value in a call's request.
func (p *proxy) stringsOf(c call, field protowire.Number, attribute string) []string {
	object, err := p.schemaOf(c)
	if err != nil || object.Fields[attribute] == nil {
		return nil
	}
	value, err := object.Decode(c.request.Get(field))
	if err != nil || value.IsNull() {
		return nil
	}
	return eval.Strings(value.GetAttr(attribute))
}
