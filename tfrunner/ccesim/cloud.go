package ccesim

import (
	"crypto/sha256"
	"fmt"
	"net/http/httptest"
	"sync"
	"time"

	"github.com/terraformrunner/terraform-runner/tfrunner/ccesim/internal/api"
)

// DefaultRegion is the providers' region unless a module names another.
const DefaultRegion = "cn-north-4"

// A Cloud is one simulated account, kept in memory. It is safe for concurrent use.
type Cloud struct {
	server *httptest.Server // of both CCE and IAM
	keys   api.Keys         // the only ones that it accepts
	now    func() time.Time

	mu       sync.Mutex
	serial   int // of the last id given out
	projects []api.Project
	clusters []Cluster
	addons   []*addon
	delays   map[Op]time.Duration
	faults   []*fault
}

// Start returns a running cloud that holds the clusters and no add-on. The caller must close it.
// Like httptest.NewServer, it panics if it cannot listen.
func Start(clusters ...Cluster) *Cloud {
	c := &Cloud{
		keys:     api.Keys{Access: "ccesim-access-key", Secret: "ccesim-secret-key"},
		now:      time.Now,
		projects: projects(),
		delays:   map[Op]time.Duration{},
	}
	for _, cluster := range clusters {
		c.PutCluster(cluster)
	}
	c.server = httptest.NewServer(c.handler())
	return c
}

// Close stops serving. What the cloud holds can still be listed.
func (c *Cloud) Close() {
	c.server.CloseClientConnections() // ends the requests that a Delay holds
	c.server.Close()
}

// lock returns with the lock held and every operation whose time has come finished.
// Time passes only here, so the cloud needs no goroutine of its own.
func (c *Cloud) lock() (unlock func()) {
	c.mu.Lock()
	c.settle()
	return c.mu.Unlock
}

// newID returns a UUID. Every cloud gives out the same ones in the same order.
func (c *Cloud) newID() string {
	c.serial++
	id := hexID(fmt.Sprint(c.serial))
	return id[:8] + "-" + id[8:12] + "-4" + id[13:16] + "-8" + id[17:20] + "-" + id[20:]
}

func hexID(seed string) string {
	return fmt.Sprintf("%.16x", sha256.Sum256([]byte(seed)))
}
