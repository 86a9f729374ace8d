package standin

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/terraformrunner/terraform-runner/tfrunner/ccesim/internal/api"
)

type templateModel struct {
	ID          types.String   `tfsdk:"id"`
	Region      types.String   `tfsdk:"region"`
	ClusterID   string         `tfsdk:"cluster_id"`
	Name        string         `tfsdk:"name"`
	Version     string         `tfsdk:"version"`
	Description types.String   `tfsdk:"description"`
	Spec        types.String   `tfsdk:"spec"`
	Stable      types.Bool     `tfsdk:"stable"`
	Supports    []supportModel `tfsdk:"support_version"`
}

type supportModel struct {
	VirtualMachine []string `tfsdk:"virtual_machine"`
	BareMetal      []string `tfsdk:"bare_metal"`
}

func templateSchema() map[string]schema.Attribute {
	patterns := types.SetType{ElemType: types.StringType}
	return map[string]schema.Attribute{
		"id":          defaultedString,
		"region":      defaultedString,
		"cluster_id":  requiredString,
		"name":        requiredString,
		"version":     requiredString,
		"description": computedString,
		"spec":        computedString,
		"stable":      schema.BoolAttribute{Computed: true},
		"support_version": schema.ListAttribute{Computed: true, ElementType: types.ObjectType{AttrTypes: map[string]attr.Type{
			"virtual_machine": patterns, "bare_metal": patterns,
		}}},
	}
}

// readTemplate takes the release with exactly the name and version. Like the real provider,
// it does not ask whether that fits the cluster.
func (p *Provider) readTemplate(ctx context.Context, m *templateModel) error {
	templates, err := p.client.Templates(ctx, m.ClusterID)
	if api.NotFound(err) {
		return fmt.Errorf("%w; check cluster_id", err)
	} else if err != nil {
		return err
	}
	var names, versions []string
	for _, template := range templates {
		names = append(names, template.Metadata.Name)
		if template.Metadata.Name != m.Name {
			continue
		}
		for _, release := range template.Spec.Versions {
			if release.Version == m.Version {
				m.Region = p.regionOr(m.Region)
				return m.fill(template, release)
			}
			versions = append(versions, release.Version)
		}
	}
	if versions == nil {
		return fmt.Errorf("no add-on template is named %q; use one of: %s", m.Name, strings.Join(names, ", "))
	}
	return fmt.Errorf("%s has no version %q; use one of: %s", m.Name, m.Version, strings.Join(versions, ", "))
}

func (m *templateModel) fill(template api.Template, release api.Release) error {
	support := supportModel{VirtualMachine: []string{}, BareMetal: []string{}}
	for _, s := range release.Supports {
		switch s.ClusterType {
		case "VirtualMachine":
			support.VirtualMachine = s.ClusterVersions
		case "BareMetal":
			support.BareMetal = s.ClusterVersions
		}
	}
	spec, err := json.Marshal(release.Input)
	m.ID = types.StringValue(template.Metadata.UID)
	m.Description = types.StringValue(template.Spec.Description)
	m.Spec = types.StringValue(string(spec))
	m.Stable = types.BoolValue(release.Stable)
	m.Supports = []supportModel{support}
	return err
}
