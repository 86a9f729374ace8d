//go:build unix

package test

import (
	"crypto/tls"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

const definitionsPath = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"

// definitionOf returns a CRD of the kind Thing, in the group NAME.test.
func definitionOf(name string) string {
	return fmt.Sprintf(`{"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "metadata": {"name": "things.%s.test"},
  "spec": {"group": "%[1]s.test", "scope": "Namespaced", "names": {"kind": "Thing", "plural": "things"},
    "versions": [{"name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": {"type": "object"}}}]}}`, name)
}

func annotatedMap(name, annotation string) string {
	return fmt.Sprintf("---\napiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: %s\n  name: %[1]s\n  annotations: {%s}\n", name, annotation)
}

// throughProxy returns an environment in which each call to the cluster fails unless pass lets it through.
func throughProxy(t *testing.T, cluster *testenv.Kubernetes, pass func(*http.Request) bool) map[string]string {
	target, err := url.Parse(cluster.URL)
	require.NoError(t, err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.Transport = &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Set("Authorization", "Bearer "+cluster.Token); pass(r) {
			proxy.ServeHTTP(w, r)
		} else {
			w.WriteHeader(http.StatusInternalServerError)
		}
	}))
	t.Cleanup(server.Close)
	env := cluster.Env()
	env["KUBE_HOST"] = server.URL
	return env
}

// checkHelmLeftovers tries what Helm's uninstall leaves. Each subtest has names of its own.
func checkHelmLeftovers(t *testing.T, cluster *testenv.Kubernetes) {
	const keep, configMaps = "helm.sh/resource-policy: keep", "/api/v1/namespaces/default/configmaps/"
	release := func(t *testing.T, name, arguments string, files map[string]string) tfrunner.Config {
		all := map[string]string{
			"chart/Chart.yaml": "{apiVersion: v2, name: app, version: 1.0.0}",
			"main.tf":          fmt.Sprintf("resource \"helm_release\" \"this\" {\nname = %q\nchart = \"./chart\"\n%s\n}", name, arguments),
		}
		maps.Copy(all, files)
		return tfrunner.Config{Env: cluster.Env(), Dir: testenv.Files(t, all)}
	}
	call := func(t *testing.T, method, path, body string) {
		status, answer := cluster.Call(t, method, path, body)
		require.Less(t, status, 300, answer)
	}
	expect := func(t *testing.T, want int, paths ...string) {
		t.Helper()
		for _, path := range paths {
			status, _ := cluster.Call(t, http.MethodGet, path, "")
			assert.Equal(t, want, status, path)
		}
	}

	t.Run("all that a release made is deleted", func(t *testing.T) {
		t.Parallel()
		cfg := release(t, "whole", "namespace = \"whole\"\ncreate_namespace = true\nvalues = [\"edition: ${var.edition}\"]", map[string]string{
			"edition.tf":                      `variable "edition" { default = 1 }`,
			"chart/crds/thing.yaml":           definitionOf("whole"),
			"chart/charts/sub/Chart.yaml":     "{apiVersion: v2, name: sub, version: 1.0.0}",
			"chart/charts/sub/crds/part.yaml": definitionOf("part"),
			"chart/templates/all.yaml": strings.ReplaceAll(annotatedMap("kept-{{ .Values.edition }}", keep)+annotatedMap("whole-before", "helm.sh/hook: pre-install")+
				annotatedMap("whole-after", "helm.sh/hook: post-delete"), "metadata:", "metadata:\n  namespace: default") +
				"---\n{apiVersion: whole.test/v1, kind: Thing, metadata: {name: own, annotations: {" + keep + "}}}",
		})
		r := newSandbox(t, cfg)
		mustDeploy(t, r)
		require.NoError(t, r.SetVars(t.Context(), tfvars.Values{"edition": 2}))
		mustDeploy(t, r)
		made := []string{"/api/v1/namespaces/whole", definitionsPath + "/things.whole.test", definitionsPath + "/things.part.test",
			configMaps + "kept-1", configMaps + "kept-2", configMaps + "whole-before"}
		expect(t, http.StatusOK, made...)
		require.NoError(t, r.Close())
		expect(t, http.StatusNotFound, append(made, configMaps+"whole-after")...)
	})
	t.Run("what was there before stays", func(t *testing.T) {
		t.Parallel()
		call(t, http.MethodPost, "/api/v1/namespaces", `{"metadata": {"name": "older"}}`)
		call(t, http.MethodPost, definitionsPath, definitionOf("older"))
		call(t, http.MethodPost, "/api/v1/namespaces/older/configmaps", `{"metadata": {"name": "kept", "labels": {"app.kubernetes.io/managed-by": "Helm"},
			"annotations": {"meta.helm.sh/release-name": "older", "meta.helm.sh/release-namespace": "older"}}}`)
		time.Sleep(time.Second) // the cluster's times are in seconds
		r := newSandbox(t, release(t, "older", "namespace = \"older\"\ncreate_namespace = true", map[string]string{
			"chart/crds/thing.yaml": definitionOf("older"), "chart/templates/all.yaml": annotatedMap("kept", keep),
		}))
		mustDeploy(t, r)
		require.NoError(t, r.Close())
		expect(t, http.StatusOK, "/api/v1/namespaces/older/configmaps/kept", definitionsPath+"/things.older.test")
	})
	t.Run("what others use or may own is named, and left to a sweep", func(t *testing.T) {
		t.Parallel()
		const theirs = "/apis/used.test/v1/namespaces/default/things"
		r, err := tfrunner.Sandbox(t.Context(), release(t, "used", "", map[string]string{
			"chart/crds/thing.yaml": definitionOf("used"), "chart/templates/all.yaml": annotatedMap("anyones", "helm.sh/hook: pre-install"),
		}))
		require.NoError(t, err)
		mustDeploy(t, r)
		call(t, http.MethodPost, theirs, `{"apiVersion": "used.test/v1", "kind": "Thing", "metadata": {"name": "theirs"}}`)
		var leak *tfrunner.LeakError
		require.ErrorAs(t, r.Close(), &leak)
		assert.ErrorContains(t, leak, "CustomResourceDefinition things.used.test stays: Thing default/theirs would go with it")
		assert.ErrorContains(t, leak, "ConfigMap default/anyones stays: it may be another's")

		call(t, http.MethodDelete, theirs+"/theirs", "")
		call(t, http.MethodDelete, configMaps+"anyones", "")
		_, err = tfrunner.Sweep(t.Context(), tfrunner.SweepOptions{Env: cluster.Env(), IDs: []string{leak.Sandbox}})
		require.NoError(t, err)
		expect(t, http.StatusNotFound, definitionsPath+"/things.used.test")
	})
	t.Run("two releases in one new namespace, in a cluster that goes after them", func(t *testing.T) {
		t.Parallel()
		const shared = "namespace = \"both\"\ncreate_namespace = true\n"
		r := newSandbox(t, release(t, "first", shared+"depends_on = [local_file.cluster]", map[string]string{
			"chart/templates/all.yaml": annotatedMap("{{ .Release.Name }}-kept", keep),
			"more.tf": fmt.Sprintf(`
resource "local_file" "cluster" {
  filename = "kubeconfig"
  source   = %q
}
provider "helm" {
  kubernetes = { config_path = local_file.cluster.filename }
}
resource "helm_release" "second" {
  name  = "second"
  chart = "./chart"
  %s
}`, cluster.Config, shared),
		}))
		mustDeploy(t, r)
		require.NoError(t, r.Close())
		expect(t, http.StatusNotFound, "/api/v1/namespaces/both")
	})
	t.Run("a user who is confined to a namespace, and then loses it", func(t *testing.T) {
		t.Parallel()
		const home, bindings = "/api/v1/namespaces/confined", "/apis/rbac.authorization.k8s.io/v1/namespaces/confined/rolebindings"
		const binding = `{"metadata": {"name": "user"}, "roleRef": {"kind": "ClusterRole", "name": "cluster-admin"}, "subjects": [{"kind": "ServiceAccount", "name": "user"}]}`
		call(t, http.MethodPost, "/api/v1/namespaces", `{"metadata": {"name": "confined"}}`)
		call(t, http.MethodPost, home+"/serviceaccounts", `{"metadata": {"name": "user"}}`)
		call(t, http.MethodPost, bindings, binding)
		_, answer := cluster.Call(t, http.MethodPost, home+"/serviceaccounts/user/token", `{"spec": {}}`)
		var request struct{ Status struct{ Token string } }
		require.NoError(t, json.Unmarshal([]byte(answer), &request))
		cfg := release(t, "confined", `namespace = "confined"`, map[string]string{"chart/templates/all.yaml": annotatedMap("plain", "") +
			"---\n{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: confined-test, annotations: {helm.sh/hook: test}}}"})
		cfg.Env["KUBE_TOKEN"] = request.Status.Token
		r, err := tfrunner.Sandbox(t.Context(), cfg)
		require.NoError(t, err)
		mustDeploy(t, r)

		call(t, http.MethodDelete, bindings+"/user", "")
		var leak *tfrunner.LeakError
		require.ErrorAs(t, r.Close(), &leak)
		assert.ErrorContains(t, leak, "Release may be installed")
		call(t, http.MethodPost, bindings, binding)
		_, err = tfrunner.Sweep(t.Context(), tfrunner.SweepOptions{Env: cfg.Env, IDs: []string{leak.Sandbox}})
		require.NoError(t, err)
		expect(t, http.StatusNotFound, home+"/configmaps/plain")
	})
	t.Run("an upgrade that is rolled back, with records in config maps beside another's in secrets", func(t *testing.T) {
		t.Parallel()
		call(t, http.MethodPost, "/api/v1/namespaces/default/secrets", `{"metadata": {"name": "record", "labels": {"owner": "helm"}}, "data": {"release": "eA=="}}`)
		cfg := release(t, "undone", "atomic = true\nvalues = [\"broken: ${var.broken}\"]", map[string]string{
			"broken.tf": `variable "broken" { default = false }`,
			"chart/templates/all.yaml": annotatedMap("undone-first", keep) +
				"{{ if .Values.broken }}\n" + annotatedMap("undone-second", "helm.sh/hook: pre-upgrade") + annotatedMap("Not_A_Name", "") + "{{ end }}",
		})
		cfg.Env["HELM_DRIVER"] = "configmap"
		r := newSandbox(t, cfg)
		mustDeploy(t, r)
		require.NoError(t, r.SetVars(t.Context(), tfvars.Values{"broken": true}))
		_, err := r.Deploy(t.Context())
		require.ErrorContains(t, err, "Not_A_Name")
		expect(t, http.StatusOK, configMaps+"undone-second")
		require.NoError(t, r.Close())
		expect(t, http.StatusNotFound, configMaps+"undone-first", configMaps+"undone-second")
	})
	t.Run("what others make under its names, or take over, stays", func(t *testing.T) {
		t.Parallel()
		cfg := release(t, "named", "", map[string]string{
			"chart/templates/all.yaml": annotatedMap("named-again", keep) + annotatedMap("named-moved", keep) + annotatedMap("named-hook", "helm.sh/hook: pre-rollback"),
		})
		r, err := tfrunner.Sandbox(t.Context(), cfg)
		require.NoError(t, err)
		mustDeploy(t, r)
		call(t, http.MethodDelete, configMaps+"named-again", "")
		call(t, http.MethodPost, configMaps, `{"metadata": {"name": "named-again"}}`)
		call(t, http.MethodPost, configMaps, `{"metadata": {"name": "named-hook"}}`)
		call(t, http.MethodPatch, configMaps+"named-moved", `{"metadata": {"annotations": {"meta.helm.sh/release-name": "heir"}}}`)
		err = r.Close()
		expect(t, http.StatusOK, configMaps+"named-again", configMaps+"named-moved", configMaps+"named-hook")
		var leak *tfrunner.LeakError
		require.ErrorAs(t, err, &leak)
		assert.ErrorContains(t, leak, "ConfigMap default/named-moved stays: the release default/heir has taken it over")
		call(t, http.MethodDelete, configMaps+"named-moved", "")
		_, err = tfrunner.Sweep(t.Context(), tfrunner.SweepOptions{Env: cfg.Env, IDs: []string{leak.Sandbox}})
		require.NoError(t, err)
	})
	t.Run("a namespace that another makes during the install stays", func(t *testing.T) {
		t.Parallel()
		var once sync.Once
		cfg := release(t, "raced", "namespace = \"raced\"\ncreate_namespace = true", map[string]string{"chart/templates/all.yaml": annotatedMap("raced-map", "")})
		cfg.Env = throughProxy(t, cluster, func(r *http.Request) bool {
			if strings.HasSuffix(r.URL.Path, "/raced-map") {
				once.Do(func() { call(t, http.MethodPost, "/api/v1/namespaces", `{"metadata": {"name": "raced"}}`) })
			}
			return true
		})
		r := newSandbox(t, cfg)
		mustDeploy(t, r)
		require.NoError(t, r.Close())
		expect(t, http.StatusOK, "/api/v1/namespaces/raced")
	})
	t.Run("what appears after an install that lost the cluster stays", func(t *testing.T) {
		t.Parallel()
		var lost atomic.Bool
		cfg := release(t, "lost", "", map[string]string{"chart/crds/thing.yaml": definitionOf("lost")})
		cfg.Env = throughProxy(t, cluster, func(r *http.Request) bool {
			lost.CompareAndSwap(false, r.Method == http.MethodPost && r.URL.Path == definitionsPath)
			return !lost.Load()
		})
		r, err := tfrunner.Sandbox(t.Context(), cfg)
		require.NoError(t, err)
		_, err = r.Deploy(t.Context())
		require.Error(t, err)
		var leak *tfrunner.LeakError
		require.ErrorAs(t, r.Close(), &leak)

		lost.Store(false)
		call(t, http.MethodPost, definitionsPath, definitionOf("lost"))
		_, err = tfrunner.Sweep(t.Context(), tfrunner.SweepOptions{Env: cfg.Env, IDs: []string{leak.Sandbox}})
		assert.ErrorContains(t, err, "things.lost.test stays: it may be another's")
		expect(t, http.StatusOK, definitionsPath+"/things.lost.test")
		_, err = tfrunner.Sweep(t.Context(), tfrunner.SweepOptions{IDs: []string{leak.Sandbox}, Forget: true})
		require.NoError(t, err)
	})
	t.Run("another's release is not taken over", func(t *testing.T) {
		t.Parallel()
		files := map[string]string{"chart/templates/all.yaml": strings.Replace(annotatedMap("owned", ""), "metadata:", "metadata:\n  namespace: default", 1)}
		mustDeploy(t, newSandbox(t, release(t, "owned", "", files)))

		var asked atomic.Int32
		unseen := release(t, "owned", "upgrade_install = true", files)
		unseen.Env = throughProxy(t, cluster, func(r *http.Request) bool { // the look's call fails, which the provider takes for no release
			return !strings.HasSuffix(r.URL.Path, "/secrets") || asked.Add(1) != 3 // after those of two plans
		})
		files["namespace.tf"] = "resource \"kubernetes_namespace_v1\" \"new\" {\n metadata { name = \"taker\" }\n}"
		for refusal, cfg := range map[string]tfrunner.Config{
			"a release of that name is installed": unseen,
			"takes over what is there":            release(t, "taker", "take_ownership = true\nnamespace = kubernetes_namespace_v1.new.id", files),
		} {
			r := newSandbox(t, cfg)
			_, err := r.Deploy(t.Context())
			assert.ErrorContains(t, err, refusal)
			require.NoError(t, r.Close())
			expect(t, http.StatusOK, configMaps+"owned")
		}
	})
	t.Run("an install that fails leaves nothing", func(t *testing.T) {
		t.Parallel()
		r := newSandbox(t, release(t, "failed", "namespace = \"failed\"\ncreate_namespace = true\natomic = true", map[string]string{
			"chart/crds/thing.yaml":    definitionOf("failed"),
			"chart/templates/all.yaml": annotatedMap("kept", keep) + annotatedMap("Not_A_Name", ""),
		}))
		_, err := r.Deploy(t.Context())
		require.ErrorContains(t, err, "Not_A_Name")
		require.NoError(t, r.Close())
		expect(t, http.StatusNotFound, "/api/v1/namespaces/failed", definitionsPath+"/things.failed.test")
	})
}
