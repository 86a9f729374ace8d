package providers

import (
	"context"
	"fmt"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers/schema"
	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers/wire"
)

// Query configures a provider, and reads a data source that takes no arguments. The configuration is an object with
// the arguments that are set, in which nested blocks are lists. A process that Terraform has given the same one is used again.
func (h *Host) Query(ctx context.Context, address, engineVersion string, config cty.Value, dataSource string) (cty.Value, error) {
	p := h.proxy(address)
	if p == nil {
		return cty.NilVal, fmt.Errorf("provider %s is not running", address)
	}
	d := p.newDirectClient()
	defer d.close()
	config, err := convert.Convert(complete(p.types.Config, config), p.types.Config.Type)
	if err == nil {
		err = d.configureWith(ctx, engineVersion, config)
	}
	if err != nil {
		return cty.NilVal, err
	}
	return d.readData(ctx, dataSource)
}

// readData reads a data source that takes no arguments.
func (d *directClient) readData(ctx context.Context, name string) (cty.Value, error) {
	const dataConfig, dataState = 2, 1
	typ, err := d.types.DataSources.Get(name)
	if err != nil {
		return cty.NilVal, err
	}
	empty, _ := typ.Encode(typ.Empty()) // which has the type
	response, err := d.ask(ctx, wire.ReadDataSource, wire.Message{}.With(typeField, []byte(name)).With(dataConfig, empty))
	if err != nil {
		return cty.NilVal, err
	}
	return typ.Decode(response.Get(dataState))
}

// complete adds to the arguments of a block those that it leaves out, at any depth.
func complete(o *schema.Object, arguments cty.Value) cty.Value {
	var given map[string]cty.Value
	if arguments.Type().IsObjectType() && !arguments.IsNull() {
		given = arguments.AsValueMap()
	}
	all := map[string]cty.Value{}
	for name, f := range o.Fields {
		value, set := given[name]
		if all[name] = value; !set || value.IsNull() {
			all[name] = f.Absent()
		} else if f.Nested != nil {
			blocks := []cty.Value{value} // as JSON may write one
			if !value.Type().IsObjectType() && value.CanIterateElements() {
				blocks = value.AsValueSlice()
			}
			for i, block := range blocks {
				blocks[i] = complete(f.Nested, block)
			}
			if all[name] = cty.TupleVal(blocks); f.Single() {
				all[name] = append(blocks, f.Absent())[0]
			}
		}
	}
	return cty.ObjectVal(all)
}
