package standin

import (
	"context"
	"fmt"
	"hash/crc32"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"
)

// The kinds of string in a data source's schema.
var (
	optionalString  = schema.StringAttribute{Optional: true}
	requiredString  = schema.StringAttribute{Required: true}
	computedString  = schema.StringAttribute{Computed: true}
	defaultedString = schema.StringAttribute{Optional: true, Computed: true}
)

// A lookup is a data source whose read fills in the rest of its configuration, an M.
type lookup[M any] struct {
	name       string
	attributes func() map[string]schema.Attribute
	read       func(context.Context, *M) error
}

func (l lookup[M]) new() datasource.DataSource { return l }

func (l lookup[M]) Metadata(_ context.Context, req datasource.MetadataRequest, resp *datasource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_" + l.name
}

func (l lookup[M]) Schema(_ context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	resp.Schema.Attributes = l.attributes()
}

func (l lookup[M]) Read(ctx context.Context, req datasource.ReadRequest, resp *datasource.ReadResponse) {
	var model M
	if resp.Diagnostics = req.Config.Get(ctx, &model); resp.Diagnostics.HasError() {
		return
	}
	if err := l.read(ctx, &model); err != nil {
		resp.Diagnostics.AddError("Cannot read huaweicloud_"+l.name, err.Error())
		return
	}
	resp.Diagnostics = resp.State.Set(ctx, model)
}

// listID returns the id that the real provider gives a look-up with these results.
func listID(ids []string) types.String {
	sum := crc32.NewIEEE()
	for _, id := range ids {
		fmt.Fprint(sum, id, "-")
	}
	return types.StringValue(fmt.Sprint(sum.Sum32()))
}
