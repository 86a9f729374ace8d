// Package fakehcp is as much of HCP Terraform as its command line needs, on the loopback interface:
// one organization with one workspace, whose runs a real engine executes.
package fakehcp

import (
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"sync"
	"testing"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
)

// Options describe the workspace.
type Options struct {
	Local     bool   // its execution mode is local, so it only keeps the state
	Variables string // its own, as a variable file
}

// A Server runs until its test ends.
type Server struct {
	t       *testing.T
	options Options
	binary  string
	dir     string
	https   *httptest.Server

	mu       sync.Mutex
	uploaded string // the directory of the last configuration
	runs     []*run
}

// Start starts a server. It skips the test where an engine cannot be made to trust it.
func Start(t *testing.T, o Options) *Server {
	t.Helper()
	if runtime.GOOS != "linux" {
		t.Skip("only on Linux does SSL_CERT_FILE choose what an engine trusts")
	}
	s := &Server{t: t, options: o, binary: testenv.Engine(t).Path, dir: t.TempDir()}
	s.https = httptest.NewUnstartedServer(s.routes())
	s.https.Config.ErrorLog = slog.NewLogLogger(slog.DiscardHandler, slog.LevelError) // an engine drops spare connections as it exits
	s.https.StartTLS()
	t.Cleanup(s.https.Close)
	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: s.https.Certificate().Raw})
	testenv.Write(t, s.dir, map[string]string{"ca.pem": string(certificate)})
	return s
}

// Env returns the environment in which an engine trusts the server.
func (s *Server) Env() map[string]string {
	return map[string]string{"SSL_CERT_FILE": filepath.Join(s.dir, "ca.pem")}
}

// Settings returns a terraform block for the workspace. The header is `cloud` or `backend "remote"`.
func (s *Server) Settings(header string) string {
	return fmt.Sprintf("terraform {\n %s {\n hostname = %q\n organization = \"acme\"\n token = \"test\"\n workspaces { name = \"prod\" }\n }\n}\n",
		header, s.https.Listener.Addr())
}

func (s *Server) statePath() string { return filepath.Join(s.dir, "state") }

type object = map[string]any

// resource returns an object of the JSON:API. related gives the type and the ID of each relationship.
func resource(typ, id string, attributes object, related map[string][2]string) object {
	relationships := object{}
	for name, other := range related {
		relationships[name] = object{"data": object{"type": other[0], "id": other[1]}}
	}
	return object{"type": typ, "id": id, "attributes": attributes, "relationships": relationships}
}

func (s *Server) workspace() object {
	mode := "remote"
	if s.options.Local {
		mode = "local"
	}
	return resource("workspaces", "ws-1", object{
		"name": "prod", "execution-mode": mode, "operations": !s.options.Local, "terraform-version": "latest",
		"permissions": object{"can-queue-run": true, "can-queue-apply": true, "can-queue-destroy": true, "can-update": true},
	}, map[string][2]string{"organization": {"organizations", "acme"}})
}

func (s *Server) routes() http.Handler {
	mux := http.NewServeMux()
	// answer serves JSON:API data, or 404 for none.
	answer := func(pattern string, data func(*http.Request) any) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			if found := data(r); found == nil {
				http.NotFound(w, r)
			} else {
				w.Header().Set("Content-Type", "application/vnd.api+json")
				s.check(json.NewEncoder(w).Encode(object{"data": found, "meta": object{"pagination": object{"current-page": 1, "total-pages": 1}}}))
			}
		})
	}
	mux.HandleFunc("GET /.well-known/terraform.json", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, `{"tfe.v2": "/api/v2/", "tfe.v2.1": "/api/v2/", "state.v2": "/api/v2/"}`)
	})
	mux.HandleFunc("GET /api/v2/ping", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("TFP-API-Version", "2.6")
		w.Header().Set("TFP-AppName", "HCP Terraform")
	})
	answer("GET /api/v2/organizations/acme/entitlement-set", func(*http.Request) any {
		return resource("entitlement-sets", "org-1", object{"operations": true, "state-storage": true}, nil)
	})
	answer("GET /api/v2/organizations/acme/workspaces", func(*http.Request) any { return []object{s.workspace()} })
	for _, pattern := range []string{"GET /api/v2/organizations/acme/workspaces/prod", "GET /api/v2/workspaces/ws-1", "POST /api/v2/workspaces/ws-1/actions/{lock}"} {
		answer(pattern, func(*http.Request) any { return s.workspace() })
	}
	for _, list := range []string{"workspaces/ws-1/vars", "workspaces/ws-1/all-vars", "runs/{run}/run-events"} {
		answer("GET /api/v2/"+list, func(*http.Request) any { return []object{} })
	}

	stateVersion := func(*http.Request) any {
		return resource("state-versions", "sv-1", object{
			"hosted-state-download-url": s.https.URL + "/state", "hosted-state-upload-url": s.https.URL + "/state", "hosted-json-state-upload-url": s.https.URL + "/ignored",
		}, nil)
	}
	answer("GET /api/v2/workspaces/ws-1/current-state-version", func(r *http.Request) any {
		if info, err := os.Stat(s.statePath()); err != nil || info.Size() == 0 {
			return nil
		}
		return stateVersion(r)
	})
	answer("GET /api/v2/state-versions/sv-1", stateVersion)
	answer("POST /api/v2/workspaces/ws-1/state-versions", func(r *http.Request) any {
		var body struct {
			Data struct{ Attributes struct{ State []byte } }
		}
		if s.check(json.NewDecoder(r.Body).Decode(&body)); body.Data.Attributes.State != nil { // else it is uploaded next
			s.check(os.WriteFile(s.statePath(), body.Data.Attributes.State, 0o600))
		}
		return stateVersion(r)
	})
	mux.HandleFunc("GET /state", func(w http.ResponseWriter, r *http.Request) { http.ServeFile(w, r, s.statePath()) })
	mux.HandleFunc("PUT /state", func(_ http.ResponseWriter, r *http.Request) {
		state, err := io.ReadAll(r.Body)
		s.check(err)
		s.check(os.WriteFile(s.statePath(), state, 0o600))
	})
	mux.HandleFunc("PUT /ignored", func(http.ResponseWriter, *http.Request) {})

	configuration := func(*http.Request) any {
		return resource("configuration-versions", "cv-1", object{"status": "uploaded", "upload-url": s.https.URL + "/configuration"}, nil)
	}
	answer("POST /api/v2/workspaces/ws-1/configuration-versions", configuration)
	answer("GET /api/v2/configuration-versions/cv-1", configuration)
	mux.HandleFunc("PUT /configuration", func(_ http.ResponseWriter, r *http.Request) { s.unpack(r.Body) })

	runOf := func(r *http.Request) *run {
		var n int
		_, err := fmt.Sscanf(r.PathValue("run"), "run-%d", &n)
		s.check(err)
		return s.runs[n]
	}
	answer("POST /api/v2/runs", func(r *http.Request) any { return s.startRun(r.Body).resource() })
	mux.HandleFunc("GET /api/v2/runs/{run}", func(w http.ResponseWriter, r *http.Request) {
		run := runOf(r)
		s.check(json.NewEncoder(w).Encode(object{"data": run.resource(), "included": []object{s.workspace(), run.phase("plans")}}))
	})
	mux.HandleFunc("POST /api/v2/runs/{run}/actions/apply", func(_ http.ResponseWriter, r *http.Request) { runOf(r).apply() })
	answer("GET /api/v2/plans/{run}", func(r *http.Request) any { return runOf(r).phase("plans") })
	answer("GET /api/v2/applies/{run}", func(r *http.Request) any { return runOf(r).phase("applies") })
	mux.HandleFunc("GET /api/v2/plans/{run}/json-output", func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, runOf(r).json) })
	mux.HandleFunc("GET /logs/{run}/{phase}", func(w http.ResponseWriter, r *http.Request) {
		log := "\x02" + runOf(r).logs[r.PathValue("phase")] + "\x03"
		offset, _ := strconv.Atoi(r.FormValue("offset"))
		limit, _ := strconv.Atoi(r.FormValue("limit"))
		fmt.Fprint(w, log[min(offset, len(log)):min(offset+limit, len(log))])
	})

	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		if _, pattern := mux.Handler(r); pattern == "" {
			s.t.Logf("the fake does not serve %s %s", r.Method, r.URL)
		}
		mux.ServeHTTP(w, r)
	})
}

func (s *Server) check(err error) {
	if err != nil {
		s.t.Errorf("fake HCP Terraform: %v", err)
	}
}
