package testenv

import (
	"bufio"
	"cmp"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"strings"
)

var motoListening = regexp.MustCompile(`Running on (http://127\.0\.0\.1:\d+)`)

// A Moto is a simulated AWS account on the loopback interface.
type Moto struct {
	URL   string // of every service
	proxy string // refuses the calls that do not go to URL
}

// StartMoto runs moto's server until the test ends. Call it before making a sandbox, so that the sandbox
// is cleaned up first. Without the server or the AWS provider it skips the test, as [NeedProviders] does.
func StartMoto(t interface {
	T
	Cleanup(func())
}) *Moto {
	t.Helper()
	NeedProviders(t, "aws")
	program, err := exec.LookPath(cmp.Or(os.Getenv("TFRUNNER_TEST_MOTO"), "moto_server"))
	if err != nil {
		lacking(t)("set TFRUNNER_TEST_MOTO to moto_server: %v", err)
	}
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		// S3 Control comes here, since it changes the endpoint's host. When it is denied, the provider asks S3 for a bucket's tags.
		const denied = "<Code>AccessDenied</Code><Message>is not authorized to perform: s3:ListTagsForResource</Message>"
		http.Error(w, "<ErrorResponse><Error>"+denied+"</Error></ErrorResponse>", http.StatusForbidden)
	}))
	t.Cleanup(proxy.Close)

	server := exec.Command(program, "--host", "127.0.0.1", "--port", "0")
	server.Env = append(os.Environ(), "HTTP_PROXY="+proxy.URL, "HTTPS_PROXY="+proxy.URL)
	log, err := server.StderrPipe()
	must(t, err)
	must(t, server.Start())
	t.Cleanup(func() {
		_ = server.Process.Kill() // it may have ended already
		_ = server.Wait()
	})

	var said strings.Builder
	for lines := bufio.NewScanner(io.TeeReader(log, &said)); lines.Scan(); {
		if url := motoListening.FindStringSubmatch(lines.Text()); url != nil {
			go io.Copy(io.Discard, log) //nolint:errcheck // it ends with the server
			return &Moto{URL: url[1], proxy: proxy.URL}
		}
	}
	t.Fatalf("moto did not start:\n%s", said.String())
	return nil
}

// Env returns the environment that points the AWS provider at the server, in eu-west-1 unless its block
// says otherwise. To work on buckets, the block must set s3_use_path_style.
func (m *Moto) Env() map[string]string {
	return map[string]string{
		"AWS_ENDPOINT_URL": m.URL, "AWS_REGION": "eu-west-1", "AWS_EC2_METADATA_DISABLED": "true",
		"AWS_ACCESS_KEY_ID": "test", "AWS_SECRET_ACCESS_KEY": "test", "AWS_MAX_ATTEMPTS": "1",
		"HTTP_PROXY": m.proxy, "HTTPS_PROXY": m.proxy, "NO_PROXY": "", "no_proxy": "",
	}
}
