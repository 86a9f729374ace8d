package ccesim

import (
	"net/http"
	"slices"
	"strings"

	"github.com/terraformrunner/terraform-runner/tfrunner/ccesim/internal/api"
)

const regions = `af-south-1 ap-southeast-1 ap-southeast-2 ap-southeast-3 ap-southeast-4
	cn-east-2 cn-east-3 cn-north-1 cn-north-4 cn-north-9 cn-south-1 cn-southwest-2
	eu-west-101 la-north-2 la-south-2 me-east-1 sa-brazil-1 tr-west-1`

const accountName = "ccesim"

// projects returns a project for each region, named after it.
func projects() (all []api.Project) {
	for region := range strings.FieldsSeq(regions) {
		all = append(all, api.Project{ID: hexID(region), Name: region, Enabled: true, DomainID: hexID(accountName)})
	}
	return all
}

// ProjectID returns the id of a region's project, or "" if the cloud has no such region.
func (c *Cloud) ProjectID(region string) string {
	for _, project := range c.projects {
		if project.Name == region {
			return project.ID
		}
	}
	return ""
}

func (c *Cloud) project(id string) (api.Project, *api.Error) {
	i := slices.IndexFunc(c.projects, func(p api.Project) bool { return p.ID == id })
	if i < 0 {
		return api.Project{}, refusal(http.StatusNotFound, "no project has the id %q", id)
	}
	return c.projects[i], nil
}

func (c *Cloud) listProjects(r *request) (api.Projects, *api.Error) {
	name := r.URL.Query().Get("name")
	return api.Projects{Projects: slices.DeleteFunc(slices.Clone(c.projects), func(p api.Project) bool {
		return name != "" && p.Name != name
	})}, nil
}

func (c *Cloud) showProject(r *request) (api.OneProject, *api.Error) {
	project, err := c.project(r.PathValue("project"))
	return api.OneProject{Project: project}, err
}

func listDomains(*request) (api.Object, *api.Error) {
	return api.Object{"domains": []api.Object{{"id": hexID(accountName), "name": accountName}}}, nil
}
