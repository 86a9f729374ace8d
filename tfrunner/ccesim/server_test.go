package ccesim

import (
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/tfrunner/ccesim/internal/api"
)

const installBody = `{"kind":"Addon","apiVersion":"v3","metadata":{"annotations":{"addon.install/type":"install"}},
	"spec":{"clusterID":"c1","addonTemplateName":"autoscaler","version":"1.32.5",
	"values":{"basic":{},"custom":{"cluster_id":"c1","tenant_id":"p1"}}}}`

// start returns a cloud with the clusters c1 and c2, and a client of it.
func start(t *testing.T) (*Cloud, *api.Client) {
	cloud := Start(Cluster{ID: "c1", Name: "prod"}, Cluster{ID: "c2", Name: "next", Version: "v1.33", Region: "ap-southeast-1"})
	t.Cleanup(cloud.Close)
	return cloud, &api.Client{URL: cloud.server.URL, Keys: cloud.keys, HTTP: cloud.server.Client()}
}

// proxied returns a client that sends everything to the cloud, as to a proxy.
func proxied(t *testing.T, cloud *Cloud) *http.Client {
	proxy, err := url.Parse(cloud.server.URL)
	require.NoError(t, err)
	return &http.Client{Transport: &http.Transport{Proxy: http.ProxyURL(proxy), DisableKeepAlives: true}}
}

// send makes a signed request in proxy form, as the real provider does for add-ons.
func send(t *testing.T, cloud *Cloud, keys api.Keys, method, target, body string) (status int, answer string) {
	t.Helper()
	r, err := http.NewRequestWithContext(t.Context(), method, target, strings.NewReader(body))
	require.NoError(t, err)
	keys.Sign(r, []byte(body), time.Now())
	response, err := proxied(t, cloud).Do(r)
	require.NoError(t, err)
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	assert.Equal(t, "application/json", response.Header.Get("Content-Type"))
	assert.NotEmpty(t, response.Header.Get("X-Request-Id"))
	return response.StatusCode, string(data)
}

func prefixed(cloud *Cloud, cluster string) string {
	return strings.Replace(cloud.server.URL, "//", "//"+cluster+".", 1)
}

func TestRoutes(t *testing.T) {
	t.Parallel()
	cloud, _ := start(t)
	installed, err := cloud.PutAddon(Addon{ClusterID: "c1", Version: "1.32.39"})
	require.NoError(t, err)
	plain, c1, c2, project := cloud.server.URL, prefixed(cloud, "c1"), prefixed(cloud, "c2"), cloud.ProjectID(DefaultRegion)

	for _, test := range []struct {
		request string
		status  int
		want    string
	}{
		{"GET " + plain + "/v3/projects?name=cn-north-4", 200, `{"projects":[{"id":"` + project},
		{"GET " + plain + "/v3/projects?name=nowhere", 200, `{"projects":[],"links":{"next":null}}`},
		{"GET " + plain + "/v3/projects/" + project, 200, `{"project":{"id":"` + project},
		{"GET " + plain + "/v3/projects/other", 404, `no project has the id`},
		{"GET " + plain + "/v3/auth/domains", 200, `"name":"ccesim"`},
		{"GET " + plain + "/api/v3/projects/" + project + "/clusters", 200, `"eniNetwork":{}`},
		{"GET " + plain + "/api/v3/projects/other/clusters", 404, `"errorCode":"CCE.01404001"`},
		{"POST " + plain + "/api/v3/projects/" + project + "/clusters//clustercert", 404, `clusters//clustercert is not simulated`},
		{"PATCH " + plain + "/api/v3/addons", 404, `is not simulated`},

		{"GET " + c2 + "/api/v3/addontemplates", 200, `"cluster_version":"v1.33"`},
		{"GET " + plain + "/api/v3/addontemplates?cluster_id=c2", 200, `"region":"ap-southeast-1"`},
		{"GET " + plain + "/api/v3/addontemplates", 200, `"clusterVersion":["v1.31.*"]`},
		{"GET " + plain + "/api/v3/addontemplates?addon_template_name=other", 200, `"items":[]`},
		{"GET " + prefixed(cloud, "c3") + "/api/v3/addontemplates", 404, `no cluster has the id`},

		{"GET " + c1 + "/api/v3/addons/" + installed.ID + "?cluster_id=c1", 200, `"clusterID":"c1","addonTemplateName":"autoscaler"`},
		{"GET " + plain + "/api/v3/addons/" + installed.ID, 200, `"targetVersions":["1.32.61"]`},
		{"GET " + c2 + "/api/v3/addons/" + installed.ID, 404, `"errorCode":"CCE.03404001"`},
		{"GET " + plain + "/api/v3/addons?cluster_id=c1", 200, installed.ID},
		{"GET " + plain + "/api/v3/addons?cluster_id=c2", 200, `"items":[]`},
		{"DELETE " + c1 + "/api/v3/addons/other", 404, `"errorCode":"CCE.03404001"`},
		{"DELETE " + c1 + "/api/v3/addons/" + installed.ID + "?cluster_id=c1", 200, `{}`},
	} {
		method, target, _ := strings.Cut(test.request, " ")
		status, answer := send(t, cloud, cloud.keys, method, target, "")
		assert.Equal(t, test.status, status, test.request)
		assert.Contains(t, answer, test.want, test.request)
	}
}

func TestInstallRequests(t *testing.T) {
	t.Parallel()
	cloud, _ := start(t)
	post := func(body string) (int, string) {
		return send(t, cloud, cloud.keys, http.MethodPost, prefixed(cloud, "c1")+"/api/v3/addons", body)
	}
	for _, test := range []struct{ old, new, want string }{
		{`"kind":"Addon"`, `"kind":`, "invalid character"},
		{`"kind":"Addon"`, `"kind":"Cluster"`, "kind must be Addon"},
		{`addon.install`, `addon.upgrade`, "the annotation addon.install/type must be install"},
		{`"clusterID":"c1"`, `"clusterID":""`, "spec.clusterID is missing"},
		{`"clusterID":"c1"`, `"clusterID":"c2"`, "not the cluster that the request was sent to"},
		{`"basic":{},`, ``, "spec.values.basic is missing"},
		{`"basic":{}`, `"basic":[]`, "cannot unmarshal array"},
		{`"autoscaler"`, `"other"`, "no template is named"},
		{`1.32.5`, `1.33.5`, "does not fit a v1.32 cluster, which takes 1.32.5, 1.32.12"},
		{`"p1"`, `null`, "need a tenant_id"},
		{`"cluster_id":"c1",`, ``, "need a cluster_id"},
	} {
		status, answer := post(strings.Replace(installBody, test.old, test.new, 1))
		assert.Equal(t, http.StatusBadRequest, status, test.want)
		assert.Contains(t, answer, `"errorCode":"CCE.03400001"`)
		assert.Contains(t, answer, test.want)
	}
	status, _ := post(installBody + strings.Repeat(" ", maxBody))
	assert.Equal(t, http.StatusRequestEntityTooLarge, status)
	require.Empty(t, cloud.Addons())

	status, answer := post(installBody)
	assert.Equal(t, http.StatusCreated, status)
	assert.Contains(t, answer, `"status":"installing"`)

	status, answer = post(installBody)
	assert.Equal(t, http.StatusConflict, status)
	assert.Contains(t, answer, `"errorCode":"CCE.03409001"`)
}

func TestWrongKeysChangeNothing(t *testing.T) {
	t.Parallel()
	cloud, _ := start(t)
	status, answer := send(t, cloud, api.Keys{Access: cloud.keys.Access, Secret: "wrong"}, http.MethodPost, cloud.server.URL+"/api/v3/addons", installBody)
	assert.Equal(t, http.StatusUnauthorized, status)
	assert.Regexp(t, `^{"error_code":"APIGW.0301","error_msg":".+","request_id":"\w+"}`, answer)
	assert.Empty(t, cloud.Addons())
}

func TestNothingIsForwarded(t *testing.T) {
	t.Parallel()
	cloud, _ := start(t)
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("forwarded") }))
	defer other.Close()

	status, answer := send(t, cloud, cloud.keys, http.MethodGet, other.URL+"/v3/projects", "")
	assert.Equal(t, http.StatusForbidden, status)
	assert.Contains(t, answer, "forwards nothing")

	_, err := proxied(t, cloud).Get(strings.Replace(other.URL, "http:", "https:", 1)) //nolint:bodyclose // there is no response
	assert.ErrorContains(t, err, "Forbidden")
}
