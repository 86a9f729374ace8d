package api

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"time"
)

// A Client makes signed calls to one endpoint, which serves both CCE and IAM.
type Client struct {
	URL  string
	Keys Keys
	HTTP *http.Client
}

// NotFound reports whether err is a 404.
func NotFound(err error) bool {
	refusal, ok := errors.AsType[*Error](err)
	return ok && refusal.Status == http.StatusNotFound
}

// Projects returns the projects with the name, or all of them if it is empty.
func (c *Client) Projects(ctx context.Context, name string) ([]Project, error) {
	list, err := call[Projects](ctx, c, http.MethodGet, "/v3/projects?name="+escape(name), nil)
	return list.Projects, err
}

// Project returns the project with the id.
func (c *Client) Project(ctx context.Context, id string) (Project, error) {
	one, err := call[OneProject](ctx, c, http.MethodGet, "/v3/projects/"+url.PathEscape(id), nil)
	return one.Project, err
}

// Clusters returns all the clusters of a project.
func (c *Client) Clusters(ctx context.Context, projectID string) ([]Cluster, error) {
	list, err := call[List[Cluster]](ctx, c, http.MethodGet, "/api/v3/projects/"+url.PathEscape(projectID)+"/clusters", nil)
	return list.Items, err
}

// Templates returns the templates as a cluster sees them.
func (c *Client) Templates(ctx context.Context, clusterID string) ([]Template, error) {
	list, err := call[List[Template]](ctx, c, http.MethodGet, "/api/v3/addontemplates?cluster_id="+escape(clusterID), nil)
	return list.Items, err
}

// Install begins to install an add-on.
func (c *Client) Install(ctx context.Context, spec AddonSpec) (Addon, error) {
	return call[Addon](ctx, c, http.MethodPost, "/api/v3/addons", request(spec, InstallAnnotation, "install"))
}

// Upgrade begins to give an add-on another version or other values.
func (c *Client) Upgrade(ctx context.Context, id string, spec AddonSpec) (Addon, error) {
	return call[Addon](ctx, c, http.MethodPut, "/api/v3/addons/"+url.PathEscape(id), request(spec, UpgradeAnnotation, "upgrade"))
}

// Addon returns an add-on as it is now.
func (c *Client) Addon(ctx context.Context, clusterID, id string) (Addon, error) {
	return call[Addon](ctx, c, http.MethodGet, addonPath(clusterID, id), nil)
}

// Delete begins to remove an add-on.
func (c *Client) Delete(ctx context.Context, clusterID, id string) error {
	_, err := call[struct{}](ctx, c, http.MethodDelete, addonPath(clusterID, id), nil)
	return err
}

func addonPath(clusterID, id string) string {
	return "/api/v3/addons/" + url.PathEscape(id) + "?cluster_id=" + escape(clusterID)
}

func request(spec AddonSpec, annotation, value string) *Addon {
	return &Addon{Header: AddonHeader, Metadata: Metadata{Annotations: map[string]string{annotation: value}}, Spec: spec}
}

func call[T any](ctx context.Context, c *Client, method, path string, addon *Addon) (answer T, err error) {
	var body []byte
	if addon != nil {
		if body, err = json.Marshal(addon); err != nil {
			return answer, err
		}
	}
	r, err := http.NewRequestWithContext(ctx, method, c.URL+path, bytes.NewReader(body))
	if err != nil {
		return answer, err
	}
	r.Header.Set("Content-Type", "application/json")
	c.Keys.Sign(r, body, time.Now())

	response, err := c.HTTP.Do(r)
	if err != nil {
		return answer, err
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		return answer, readError(response)
	}
	err = json.NewDecoder(response.Body).Decode(&answer)
	return answer, err
}
