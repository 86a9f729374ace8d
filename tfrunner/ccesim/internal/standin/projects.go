package standin

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/terraformrunner/terraform-runner/tfrunner/ccesim/internal/api"
)

type projectsModel struct {
	ID        types.String   `tfsdk:"id"`
	Name      types.String   `tfsdk:"name"`
	ProjectID types.String   `tfsdk:"project_id"`
	Projects  []projectModel `tfsdk:"projects"`
}

type projectModel struct {
	ID      string `tfsdk:"id"`
	Name    string `tfsdk:"name"`
	Enabled bool   `tfsdk:"enabled"`
}

func projectsSchema() map[string]schema.Attribute {
	return map[string]schema.Attribute{
		"id":   defaultedString,
		"name": optionalString,
		"project_id": schema.StringAttribute{
			Optional:   true,
			Validators: []validator.String{stringvalidator.ConflictsWith(path.MatchRoot("name"))},
		},
		"projects": schema.ListAttribute{Computed: true, ElementType: types.ObjectType{AttrTypes: map[string]attr.Type{
			"id": types.StringType, "name": types.StringType, "enabled": types.BoolType,
		}}},
	}
}

func (p *Provider) readProjects(ctx context.Context, m *projectsModel) (err error) {
	found := make([]api.Project, 1)
	if id := m.ProjectID.ValueString(); id != "" {
		found[0], err = p.client.Project(ctx, id)
	} else {
		found, err = p.client.Projects(ctx, m.Name.ValueString())
	}
	if err != nil {
		return err
	}
	var ids []string
	m.Projects = []projectModel{}
	for _, project := range found {
		ids = append(ids, project.ID)
		m.Projects = append(m.Projects, projectModel{project.ID, project.Name, project.Enabled})
	}
	m.ID = listID(ids)
	return nil
}
