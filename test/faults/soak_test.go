//go:build unix

package faults

import (
	"errors"
	"flag"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
	"github.com/terraformrunner/terraform-runner/test/faults/victim"
	"github.com/terraformrunner/terraform-runner/tfrunner"
)

var kills = flag.Int("kills", 100, "times that each soak test strikes")

const soakModule = `
resource "fake_object" "first" {
  count        = 3
  name         = "first${count.index}"
  create_delay = "${50 + 50 * count.index}ms"
  delete_delay = "50ms"
}
resource "fake_object" "second" {
  count        = 3
  name         = "second${count.index}"
  value        = fake_object.first[count.index].id
  create_delay = "100ms"
  delete_delay = "50ms"
}`

// soak strikes a test at many moments spread over its whole life, from its start to the end of its teardown.
// After each it calls check, and expects an empty ledger. It returns how often objects were alive.
func soak(t *testing.T, strike func(*child), check func(*child)) (withObjects int) {
	testenv.Long(t)
	home := t.TempDir()
	t.Setenv("TFRUNNER_HOME", home)
	how := childOptions{modules: []string{module(t, soakModule)}, env: []string{patient}}
	run := func() *child {
		c := spawn(t, testenv.NewCloud(t), how)
		c.order(victim.Return)
		return c
	}
	var life time.Duration
	for range 2 { // the first fills the caches
		start := time.Now()
		require.Zero(t, run().wait())
		life = time.Since(start)
	}

	random := rand.New(rand.NewPCG(1, 2))
	for i := range *kills {
		c := run()
		time.Sleep(time.Duration(random.Float64() * float64(life)))
		if len(c.cloud.Objects()) > 0 {
			withObjects++
		}
		strike(c)
		c.settle()
		check(c)
		entries, err := os.ReadDir(filepath.Join(home, "sandboxes"))
		require.NoError(t, err)
		require.Empty(t, entries, "kill %d", i)
		if sandboxID.MatchString(c.String()) {
			assert.NoDirExists(t, "/tmp/tfrunner-"+c.id())
		}
	}
	return withObjects
}

func TestSoakOfTheOwner(t *testing.T) {
	withObjects := soak(t, (*child).kill, func(c *child) {
		assert.Empty(t, c.cloud.Objects())
		// A kill before the supervisor has heard of the sandbox leaves an empty directory.
		reports, err := tfrunner.Sweep(t.Context(), tfrunner.SweepOptions{Env: c.cloud.Env()})
		require.NoError(t, err)
		assert.Empty(t, reports, "the supervisor left work to the sweep")
	})
	t.Logf("%d kills of the owner, %d with objects alive", *kills, withObjects)
}

func TestSoakOfTheWholeTree(t *testing.T) {
	named := 0
	withObjects := soak(t, (*child).powerCut, func(c *child) {
		_, err := tfrunner.Sweep(t.Context(), tfrunner.SweepOptions{Env: c.cloud.Env()})
		if leak, ok := errors.AsType[*tfrunner.LeakError](err); ok { // of creates that had not reached the cloud
			err, named = leak.Err, named+len(leak.Orphans)
		}
		require.NoError(t, err)
		assert.Empty(t, c.cloud.Objects())
	})
	t.Logf("%d kills of the whole tree, %d with objects alive; %d creates were named as possibly orphaned", *kills, withObjects, named)
}
