//go:build unix

package faults

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
	"github.com/terraformrunner/terraform-runner/test/faults/victim"
	"github.com/terraformrunner/terraform-runner/tfrunner"
)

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

// TestSoak kills a test at moments spread over its whole life, from its start to the end of its teardown.
func TestSoak(t *testing.T) {
	testenv.Long(t)
	home := t.TempDir()
	t.Setenv("TFRUNNER_HOME", home)
	how := casting{modules: []string{module(t, soakModule)}}
	run := func(cloud *testenv.Cloud) *child {
		c := spawn(t, cloud, how)
		c.order(victim.Return)
		return c
	}
	var life time.Duration
	for range 2 { // the first fills the caches
		start := time.Now()
		require.Zero(t, run(testenv.NewCloud(t)).wait())
		life = time.Since(start)
	}

	const kills = 100
	random := rand.New(rand.NewPCG(1, 2))
	var withObjects, byWatchdog, orphans, named int
	for i := range kills {
		cloud := testenv.NewCloud(t)
		c := run(cloud)
		time.Sleep(time.Duration(random.Float64() * float64(life)))
		c.kill()
		if len(cloud.Objects()) > 0 {
			withObjects++
		}
		c.settle()
		left := cloud.Objects()
		if len(left) == 0 {
			byWatchdog++
		}

		_, err := tfrunner.Sweep(t.Context(), tfrunner.SweepOptions{Env: cloud.Env()})
		var reported []string
		if leak, ok := errors.AsType[*tfrunner.LeakError](err); ok {
			err = leak.Err
			for _, o := range leak.Orphans {
				reported = append(reported, o.Address)
			}
		}
		require.NoError(t, err, "kill %d", i)
		assert.Equal(t, left, cloud.Objects(), "kill %d: the watchdog left work to the sweep", i)
		for _, name := range cloud.Objects() {
			address := fmt.Sprintf("fake_object.%s[%s]", name[:len(name)-1], name[len(name)-1:])
			assert.True(t, slices.Contains(reported, address), "kill %d: %s is alive and unreported", i, address)
		}
		orphans, named = orphans+len(cloud.Objects()), named+len(reported)

		entries, err := os.ReadDir(filepath.Join(home, "sandboxes"))
		require.NoError(t, err)
		require.Empty(t, entries, "kill %d", i)
		if sandboxID.MatchString(c.String()) {
			assert.NoDirExists(t, "/tmp/tfrunner-"+c.id())
		}
	}
	t.Logf("%d kills over a life of %v: %d with objects alive, %d left nothing before the sweep; %d creates in flight survived, of %d named",
		kills, life.Round(time.Millisecond), withObjects, byWatchdog, orphans, named)
}
