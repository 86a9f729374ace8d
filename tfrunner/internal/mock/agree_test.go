package mock

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/zclconf/go-cty/cty"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/providers/schema"
)

func TestListsOfADataSourceAgree(t *testing.T) {
	t.Parallel()
	ids := func(ids ...string) (list []cty.Value) {
		for _, id := range ids {
			list = append(list, cty.StringVal(id))
		}
		return list
	}
	result := func(list []cty.Value, name string, itemIDs []cty.Value) cty.Value {
		var items []cty.Value
		for _, id := range itemIDs {
			items = append(items, cty.ObjectVal(map[string]cty.Value{"id": id, "name": cty.StringVal(name)}))
		}
		return cty.ObjectVal(map[string]cty.Value{"ids": cty.ListVal(list), "items": cty.ListVal(items)})
	}
	v := result(ids("a", "b"), "invented", ids("c"))
	c := &call{typ: Type{DataSource, "x_things"}, schema: &schema.Object{Type: v.Type(), Fields: map[string]*schema.Field{
		"ids": {Type: v.GetAttr("ids").Type(), Computed: true}, "items": {Type: v.GetAttr("items").Type(), Computed: true},
	}}}
	wanted := map[string]cty.Value{"name": cty.StringVal("asked")}
	for _, test := range []struct {
		madeUp []string
		want   cty.Value
	}{
		{[]string{"ids", "items"}, result(ids("a", "b"), "asked", ids("a", "b"))},
		{[]string{"items"}, result(ids("a", "b"), "asked", ids("a", "b"))},
		{[]string{"ids"}, result(ids("c"), "invented", ids("c"))},
		{nil, v},
	} {
		assert.Equal(t, test.want.GoString(), c.align(v, wanted, test.madeUp).GoString(), test.madeUp)
	}
}
