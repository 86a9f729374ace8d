package target

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"net"
	"path/filepath"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/lang/eval"
)

// cluster returns the API server that the provider calls, and its authority, which tells two clusters behind one tunnel apart.
func (c configuration) cluster(provider string) map[string]string {
	if provider == "helm" {
		c.value = member(c.value, "kubernetes")
	}
	sure := true
	get := func(argument string, variables ...string) string {
		text, known := c.setting(argument, variables...)
		sure = sure && known
		return text
	}
	server := get("host", "KUBE_HOST")
	certificate, _ := c.setting("cluster_ca_certificate", "KUBE_CLUSTER_CA_CERT_DATA")
	if server == "" {
		files := eval.Strings(member(c.value, "config_paths"))
		if file := get("config_path", "KUBE_CONFIG_PATH"); file != "" {
			files = []string{file}
		} else if len(files) == 0 {
			files = filepath.SplitList(get("config_paths", "KUBE_CONFIG_PATHS"))
		}
		if len(files) == 0 && provider == "kubectl" {
			files = filepath.SplitList(cmp.Or(c.env["KUBE_CONFIG"], c.env["KUBECONFIG"], "~/.kube/config"))
		}
		chosen := c.kubeconfig(files, get("config_context", "KUBE_CTX"), get("config_context_cluster", "KUBE_CTX_CLUSTER"))
		server, certificate = chosen.Server, cmp.Or(certificate, chosen.certificate)
	}
	if host := c.env["KUBERNETES_SERVICE_HOST"]; server == "" && host != "" { // the cluster that this runs in
		server = net.JoinHostPort(host, c.env["KUBERNETES_SERVICE_PORT"])
	}
	if !sure || server == "" {
		return nil
	}
	if !strings.Contains(server, "://") {
		server = "https://" + server
	}
	names := map[string]string{"cluster": plainAddress(server)}
	if block, _ := pem.Decode([]byte(certificate)); block != nil {
		names[authority] = fmt.Sprintf("sha256:%.8x", sha256.Sum256(block.Bytes))
	}
	return names
}

type cluster struct {
	Server string
	File   string `yaml:"certificate-authority"`
	Data   string `yaml:"certificate-authority-data"`

	certificate string
}

// kubeconfig returns the cluster that files choose, unless a context or a cluster is named. The first to define a name wins.
func (c configuration) kubeconfig(files []string, context, name string) cluster {
	clusters, contexts := map[string]cluster{}, map[string]string{}
	for _, file := range files {
		var config struct {
			Current  string `yaml:"current-context"`
			Clusters []struct {
				Name    string
				Cluster cluster
			}
			Contexts []struct {
				Name    string
				Context struct{ Cluster string }
			}
		}
		_ = yaml.Unmarshal(c.read(file), &config) // the provider says what is wrong with it
		context = cmp.Or(context, config.Current)
		for _, entry := range config.Contexts {
			contexts[entry.Name] = cmp.Or(contexts[entry.Name], entry.Context.Cluster)
		}
		for _, entry := range config.Clusters {
			found, beside := entry.Cluster, configuration{dir: filepath.Dir(c.locate(file))}
			decoded, _ := base64.StdEncoding.DecodeString(found.Data)
			found.certificate = cmp.Or(string(decoded), string(beside.read(found.File)))
			clusters[entry.Name] = cmp.Or(clusters[entry.Name], found)
		}
	}
	return clusters[cmp.Or(name, contexts[context])]
}
