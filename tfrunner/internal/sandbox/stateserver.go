package sandbox

import (
	"crypto/rand"
	"crypto/subtle"
	"io"
	"net"
	"net/http"
	"os"
	"sync"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/sys/atomicfile"
)

// A stateServer is an http backend, on loopback, for one state file.
//
// With a local backend Terraform rewrites the whole state after each resource, which takes most of a large apply.
// With this one it holds the state in memory, and saves it every 20 seconds and at the end.
type stateServer struct {
	path     string
	password string
	url      string
	server   *http.Server
	onCall   func() // by then Terraform has read its backend block

	mu      sync.Mutex
	unsaved error
}

func serveState(path string, onCall func()) (*stateServer, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	s := &stateServer{path: path, password: rand.Text(), url: "http://" + listener.Addr().String(), onCall: onCall}
	s.server = &http.Server{Handler: s}
	go s.server.Serve(listener) //nolint:errcheck // it ends only with Close
	return s, nil
}

// settings names every address, since the caller's TF_HTTP_ variables would fill in the rest.
func (s *stateServer) settings() map[string]string {
	return map[string]string{
		"address": s.url + "/state", "lock_address": s.url + "/lock", "unlock_address": s.url + "/lock",
		"update_method": http.MethodPost, "username": "tfrunner", "password": s.password,
	}
}

func (s *stateServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if _, password, _ := r.BasicAuth(); subtle.ConstantTimeCompare([]byte(password), []byte(s.password)) != 1 {
		w.WriteHeader(http.StatusUnauthorized)
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.onCall()
	switch {
	case r.URL.Path != "/state": // commands take turns, so there is nothing to lock
	case r.Method == http.MethodGet:
		if data, err := os.ReadFile(s.path); err != nil || len(data) == 0 {
			w.WriteHeader(http.StatusForbidden) // Terraform takes 404 for an empty state, and retries after 500
		} else {
			_, _ = w.Write(data) // fails only if Terraform is gone
		}
	case r.Method == http.MethodPost:
		// Told of a failure, Terraform would print the whole state, secrets and all.
		if data, err := io.ReadAll(r.Body); err == nil {
			s.unsaved = atomicfile.WriteDurably(s.path, data)
		}
	}
}

// takeFailure returns why the last state could not be saved, once.
func (s *stateServer) takeFailure() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	err := s.unsaved
	s.unsaved = nil
	return err
}
