package testenv

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// A Kubernetes is a real API server on the loopback interface. It has no node, so no pod ever starts.
type Kubernetes struct {
	URL    string
	Config string // the path of a kubeconfig file for an administrator
	Token  string // the administrator's
	// OtherToken is that of a second administrator.
	OtherToken string

	client *http.Client
}

// StartKubernetes runs etcd, the API server and the controllers that namespaces need, until the test ends.
// That takes some seconds, so let subtests share one. Call it before making a sandbox, so that the sandbox is
// cleaned up first. Without the programs or the providers it skips the test, as [NeedProviders] does.
func StartKubernetes(t interface {
	T
	Cleanup(func())
}) *Kubernetes {
	t.Helper()
	NeedProviders(t, "kubernetes", "helm")
	programs := os.Getenv("TFRUNNER_TEST_KUBERNETES")
	if programs == "" {
		lacking(t)("set TFRUNNER_TEST_KUBERNETES to a directory with etcd, kube-apiserver and kube-controller-manager")
	}
	dir := t.TempDir()
	start := func(program string, args ...string) {
		log, err := os.Create(filepath.Join(dir, program+".log"))
		must(t, err)
		defer log.Close()
		cmd := exec.Command(filepath.Join(programs, program), args...)
		cmd.Dir, cmd.Stdout, cmd.Stderr = dir, log, log
		must(t, cmd.Start())
		t.Cleanup(func() {
			_ = cmd.Process.Kill() // it may have ended already
			_ = cmd.Wait()
		})
	}

	port := freePort(t)
	k := &Kubernetes{URL: "https://127.0.0.1:" + port, Config: filepath.Join(dir, "kubeconfig"), Token: rand.Text(), OtherToken: rand.Text()}
	k.client = &http.Client{Timeout: time.Minute, Transport: &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}}
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	must(t, err)
	certificate := filepath.Join(dir, "certs", "apiserver.crt")
	Write(t, dir, map[string]string{
		"accounts.key": string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})),
		"tokens.csv":   k.Token + ",admin,1,system:masters\n" + k.OtherToken + ",other,2,system:masters\n",
		"kubeconfig":   fmt.Sprintf(kubeconfig, k.URL, certificate, k.Token),
	})

	store, peer := "http://127.0.0.1:"+freePort(t), "http://127.0.0.1:"+freePort(t)
	start("etcd", "--data-dir=etcd", "--unsafe-no-fsync", "--listen-client-urls="+store, "--advertise-client-urls="+store,
		"--listen-peer-urls="+peer, "--initial-advertise-peer-urls="+peer, "--initial-cluster=default="+peer)
	start("kube-apiserver", "--etcd-servers="+store, "--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", "--secure-port="+port,
		"--endpoint-reconciler-type=none", "--cert-dir=certs", "--token-auth-file=tokens.csv", "--authorization-mode=RBAC",
		"--service-account-key-file=accounts.key", "--service-account-signing-key-file=accounts.key",
		"--service-account-issuer="+k.URL, "--service-cluster-ip-range=10.0.0.0/24")
	k.await(t, "/readyz", filepath.Join(dir, "kube-apiserver.log"))
	start("kube-controller-manager", "--kubeconfig="+k.Config, "--secure-port=0", "--leader-elect=false",
		"--service-account-private-key-file=accounts.key", "--root-ca-file="+certificate,
		"--controllers=namespace,garbagecollector,serviceaccount,serviceaccount-token,root-ca-cert-publisher")
	k.await(t, "/api/v1/namespaces/default/serviceaccounts/default", filepath.Join(dir, "kube-controller-manager.log"))
	return k
}

const kubeconfig = `apiVersion: v1
kind: Config
clusters: [{name: local, cluster: {server: %q, certificate-authority: %q}}]
users: [{name: admin, user: {token: %q}}]
contexts: [{name: local, context: {cluster: local, user: admin}}]
current-context: local
`

// Env returns the environment that points the kubernetes and helm providers at the server.
func (k *Kubernetes) Env() map[string]string {
	helm := filepath.Join(filepath.Dir(k.Config), "helm")
	return map[string]string{"KUBE_CONFIG_PATH": k.Config, "HELM_CACHE_HOME": helm, "HELM_CONFIG_HOME": helm, "HELM_DATA_HOME": helm}
}

// Call sends the administrator's request to a path such as /api/v1/namespaces, and returns the status and the answer.
// The body is JSON, and for PATCH a merge patch.
func (k *Kubernetes) Call(t T, method, path, body string) (status int, answer string) {
	t.Helper()
	status, answer, err := k.call(method, path, body)
	must(t, err)
	return status, answer
}

func (k *Kubernetes) call(method, path, body string) (int, string, error) {
	request, err := http.NewRequest(method, k.URL+path, strings.NewReader(body))
	if err != nil {
		return 0, "", err
	}
	request.Header.Set("Authorization", "Bearer "+k.Token)
	request.Header.Set("Content-Type", "application/json")
	if method == http.MethodPatch {
		request.Header.Set("Content-Type", "application/merge-patch+json")
	}
	response, err := k.client.Do(request)
	if err != nil {
		return 0, "", err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	return response.StatusCode, string(answer), err
}

// await waits until path can be read, and shows the log if it never can.
func (k *Kubernetes) await(t T, path, log string) {
	t.Helper()
	for deadline := time.Now().Add(4 * time.Minute); time.Now().Before(deadline); time.Sleep(200 * time.Millisecond) {
		if status, _, _ := k.call(http.MethodGet, path, ""); status == http.StatusOK {
			return
		}
	}
	said, _ := os.ReadFile(log)
	t.Fatalf("Kubernetes did not start:\n%s", said)
}

// freePort returns a loopback port that nothing listens on.
func freePort(t T) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	must(t, listener.Close())
	return port
}
