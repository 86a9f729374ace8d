package providers

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/mock"
)

// refusal is the text of the refuser's status, which clients quote in their errors.
const refusal = "a mocked provider has no network"

// A refuser is the only server that a mocked provider can reach. It is the provider's
// proxy, and says no at once, since some providers retry for minutes if nobody answers.
type refuser struct {
	profile *mock.Profile // has the few calls that it does answer
	server  *http.Server
	address *net.TCPAddr

	mu   sync.Mutex
	next *attempt
}

// An attempt is a call that the refuser is yet to get, until made is closed.
type attempt struct {
	made chan struct{}
	host string
}

func newRefuser(profile *mock.Profile) (*refuser, error) {
	listener, err := net.Listen("tcp4", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	r := &refuser{profile: profile, address: listener.Addr().(*net.TCPAddr), next: &attempt{made: make(chan struct{})}}
	r.server = &http.Server{Handler: r, ReadHeaderTimeout: time.Minute}
	r.serve(listener)
	return r, nil
}

func (r *refuser) serve(listener net.Listener) {
	go r.server.Serve(listener) //nolint:errcheck // it ends when either is closed
}

func (r *refuser) url() string { return "http://" + r.address.String() }

// environ returns the variables that send a provider's calls here. Metadata clients ignore proxies, so they have their own.
func (r *refuser) environ() map[string]string {
	env := map[string]string{"AWS_EC2_METADATA_DISABLED": "true", "GCE_METADATA_HOST": r.address.String()}
	for _, name := range append([]string{"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "http_proxy", "https_proxy", "all_proxy"}, r.profile.Endpoints...) {
		env[name] = r.url()
	}
	return env
}

// nextAttempt returns the first call that is refused from now on.
func (r *refuser) nextAttempt() *attempt {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.next
}

func (r *refuser) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	host := request.Host
	if host == r.address.String() {
		body, _ := io.ReadAll(request.Body) // here and below, the provider reports a failure
		if page, found := r.profile.Page(fmt.Sprintf("%s %s %s", request.URL.Path, request.Header.Get("X-Amz-Target"), body)); found {
			w.Header().Set("Content-Type", "application/json")
			_, _ = io.WriteString(w, page)
			return
		}
		host = "an API"
	}
	r.mu.Lock()
	r.next.host = host
	close(r.next.made)
	r.next = &attempt{made: make(chan struct{})}
	r.mu.Unlock()

	if conn, _, err := http.NewResponseController(w).Hijack(); err == nil { // the only way to word the status
		defer conn.Close()
		fmt.Fprintf(conn, "HTTP/1.1 403 %s\r\nConnection: close\r\nContent-Length: %d\r\n\r\n%[1]s", refusal, len(refusal))
	}
}
