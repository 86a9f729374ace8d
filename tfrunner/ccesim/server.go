package ccesim

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"path"
	"strings"
	"sync/atomic"
	"time"

	"github.com/terraformrunner/terraform-runner/tfrunner/ccesim/internal/api"
)

const maxBody = 1 << 20

// A request has passed the gateway.
type request struct {
	*http.Request
	body []byte
}

// clusterID returns the cluster that the query names, or else the host: the real provider
// sends add-on calls to "<cluster id>.<endpoint>", and Huawei's SDK to the endpoint itself.
func (r *request) clusterID() string {
	prefix, _ := hostPrefix(r.Request)
	return cmp.Or(r.URL.Query().Get("cluster_id"), prefix)
}

// hostPrefix returns the label before the simulator's own address in r's host.
// It reports false if r, which may have come to it as to a proxy, is meant for another host.
func hostPrefix(r *http.Request) (prefix string, ours bool) {
	address := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
	label, rest, _ := strings.Cut(r.Host, ".")
	for _, own := range []string{address.String(), fmt.Sprint("localhost:", address.Port)} {
		switch own {
		case r.Host:
			return "", true
		case rest:
			return label, true
		}
	}
	return "", false
}

func (c *Cloud) handler() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /v3/auth/domains", route(c, ReadProjects, listDomains))
	mux.Handle("GET /v3/projects", route(c, ReadProjects, c.listProjects))
	mux.Handle("GET /v3/projects/{project}", route(c, ReadProjects, c.showProject))
	mux.Handle("GET /api/v3/projects/{project}/clusters", route(c, ReadClusters, c.listClusters))
	mux.Handle("GET /api/v3/addontemplates", route(c, ReadTemplates, c.listTemplates))
	mux.Handle("GET /api/v3/addons", route(c, ReadAddons, c.listAddons))
	mux.Handle("GET /api/v3/addons/{addon}", route(c, ReadAddons, c.showAddon))
	mux.Handle("POST /api/v3/addons", route(c, Install, c.installAddon))
	mux.Handle("PUT /api/v3/addons/{addon}", route(c, Upgrade, c.upgradeAddon))
	mux.Handle("DELETE /api/v3/addons/{addon}", route(c, Delete, c.deleteAddon))
	unknown := route(c, "", func(r *request) (struct{}, *api.Error) {
		return struct{}{}, refusal(http.StatusNotFound, "%s %s is not simulated", r.Method, r.URL.Path)
	})
	mux.Handle("/", unknown)

	var requests atomic.Int64
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("X-Request-Id", hexID(fmt.Sprint("request ", requests.Add(1))))
		switch _, ours := hostPrefix(r); {
		case !ours || r.Method == http.MethodConnect:
			refuse(w, refusal(http.StatusForbidden, "the simulator forwards nothing, so %s is out of reach", r.Host))
		case path.Clean(r.URL.Path) != r.URL.Path:
			// The real provider asks for clusters//clustercert, which the mux would redirect.
			unknown.ServeHTTP(w, r)
		default:
			mux.ServeHTTP(w, r)
		}
	})
}

// route checks the signature and applies op's delay and faults. Then it answers with the lock held.
func route[T any](c *Cloud, op Op, answer func(*request) (T, *api.Error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody))
		if err != nil {
			refuse(w, refusal(http.StatusRequestEntityTooLarge, "the body is cut off or larger than 1 MiB"))
			return
		}
		if err := c.keys.Verify(r, body, c.now()); err != nil {
			refuse(w, refusal(http.StatusUnauthorized, "%v", err))
			return
		}
		select {
		case <-time.After(c.latency(op)):
		case <-r.Context().Done():
			return
		}

		defer c.lock()()
		if f := c.fault(op); f != nil && f.status != 0 {
			refuse(w, refusal(f.status, "the simulator was told to refuse to %s", op))
			return
		}
		message, refused := answer(&request{r, body})
		switch {
		case refused != nil:
			refuse(w, refused)
		case op == Install:
			reply(w, http.StatusCreated, message)
		default:
			reply(w, http.StatusOK, message)
		}
	}
}

// latency returns how late op is answered. The delay of a polled operation comes after its answer.
func (c *Cloud) latency(op Op) time.Duration {
	defer c.lock()()
	if _, polled := transitions[op]; polled {
		return 0
	}
	return c.delays[op]
}

func reply[T any](w http.ResponseWriter, status int, message T) {
	w.WriteHeader(status)
	json.NewEncoder(w).Encode(message) //nolint:errcheck // fails only if the client has left
}

func refuse(w http.ResponseWriter, e *api.Error) {
	e.RequestID = w.Header().Get("X-Request-Id")
	reply(w, e.Status, e)
}

// refusal returns an error with the code that the gateway or CCE at large has for the status.
func refusal(status int, format string, args ...any) *api.Error {
	code := fmt.Sprintf("CCE.01%d001", status)
	switch status {
	case http.StatusUnauthorized:
		code = "APIGW.0301"
	case http.StatusTooManyRequests:
		code = "APIGW.0308"
	}
	return &api.Error{Status: status, Code: code, Message: fmt.Sprintf(format, args...)}
}

// addonRefusal returns an error of CCE's add-on manager.
func addonRefusal(status int, format string, args ...any) *api.Error {
	return &api.Error{Status: status, Code: fmt.Sprintf("CCE.03%d001", status), Message: fmt.Sprintf(format, args...)}
}
