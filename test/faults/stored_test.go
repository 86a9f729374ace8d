//go:build unix

package faults

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/expect"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfvars"
)

func entryOf(id string) string { return filepath.Join(os.Getenv("TFRUNNER_HOME"), "sandboxes", id) }

// store puts a fixture in the ledger, with this machine's engine and test provider.
// It returns a checkout of the fixture's module.
func store(t *testing.T, name, id string) (source string) {
	t.Helper()
	present, err := tfrunner.Sandbox(t.Context(), tfrunner.Config{Dir: module(t, oneObject), Env: testenv.NewCloud(t).Env()})
	require.NoError(t, err)
	defer present.Close()
	_, err = present.Handover(t.Context())
	require.NoError(t, err)
	data, err := os.ReadFile(filepath.Join(entryOf(present.ID()), "record.json"))
	require.NoError(t, err)
	var record struct{ Providers []map[string]string }
	require.NoError(t, json.Unmarshal(data, &record))

	source, provider := t.TempDir(), record.Providers[0]
	names := strings.NewReplacer("SOURCE", source, "ENGINE", testenv.Engine(t).Path,
		"PROVIDER_BINARY", provider["binary"], "PROVIDER_CACHE", provider["cache_dir"], "PROVIDER_HASH", provider["hash"])
	archive, err := txtar.ParseFile("testdata/" + name + ".txtar")
	require.NoError(t, err)
	stored := t.TempDir()
	for _, f := range archive.Files {
		testenv.Write(t, stored, map[string]string{f.Name: names.Replace(string(f.Data))})
		if filepath.Base(f.Name) == "main.tf" {
			testenv.Write(t, source, map[string]string{"main.tf": string(f.Data)})
		}
	}
	require.NoError(t, os.Rename(stored, entryOf(id)))
	return source
}

// sweepClean sweeps one sandbox, which must leave nothing.
func sweepClean(t *testing.T, cloud *testenv.Cloud, id string) {
	_, err := tfrunner.Sweep(t.Context(), tfrunner.SweepOptions{IDs: []string{id}, Env: cloud.Env()})
	require.NoError(t, err)
	assert.Empty(t, cloud.Objects())
	assert.NoDirExists(t, entryOf(id))
}

// resumeAndAdd resumes a kept sandbox whose object is "a", and adds another.
func resumeAndAdd(t *testing.T, cloud *testenv.Cloud, source, id string) {
	testenv.Write(t, source, map[string]string{"more.tf": `resource "fake_object" "more" { name = "more" }`})
	r, err := tfrunner.Sandbox(t.Context(), tfrunner.Config{
		Dir: source, Name: "kept", Keep: true, AllowDeployed: true, Env: cloud.Env(), Vars: []tfvars.Source{tfvars.Values{"value": "stored"}},
	})
	require.NoError(t, err)
	assert.Equal(t, id, r.ID())
	_, err = r.Deploy(t.Context(), expect.NoChanges("fake_object.a"))
	require.NoError(t, err)
	require.NoError(t, r.Close())
	assert.Equal(t, []string{"a", "more"}, cloud.Objects())
}

func TestFormat1KeptSandbox(t *testing.T) {
	t.Parallel()
	keep := func(t *testing.T, id string) (*testenv.Cloud, string) {
		cloud := testenv.NewCloud(t)
		cloud.Put("a", "stored")
		return cloud, store(t, "format1-kept", id)
	}

	t.Run("is swept", func(t *testing.T) {
		t.Parallel()
		const id = "20270101-000000-sweptaaa"
		cloud, _ := keep(t, id)
		sweepClean(t, cloud, id)
	})
	t.Run("is resumed", func(t *testing.T) {
		t.Parallel()
		const id = "20270101-000000-resumeda"
		cloud, source := keep(t, id)
		resumeAndAdd(t, cloud, source, id)
		sweepClean(t, cloud, id)
	})
}

func TestFormat1DeadSandboxIsSwept(t *testing.T) {
	t.Parallel()
	const id = "20270101-000000-deadaaaa"
	cloud := testenv.NewCloud(t)
	cloud.Put("a", "stored")
	store(t, "format1-dead", id)

	_, err := tfrunner.Sweep(t.Context(), tfrunner.SweepOptions{IDs: []string{id}, Env: cloud.Env()})
	var leak *tfrunner.LeakError
	require.ErrorAs(t, err, &leak)
	assert.Equal(t, &tfrunner.LeakError{Sandbox: id, Orphans: []tfrunner.Object{{Address: "fake_object.b"}}}, leak)
	assert.Empty(t, cloud.Objects())
	assert.NoDirExists(t, entryOf(id))
}

// The two cases of a format share the id that the journal was written under, so they take turns.
func TestKeptSandboxWithAJournal(t *testing.T) {
	t.Parallel()
	for name, id := range map[string]string{"format2-kept": "20270102-122117-ggn5ftpi", "format3-kept": "20270102-153130-67oa6hbu"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for _, resumed := range []bool{false, true} {
				cloud := testenv.NewCloud(t)
				cloud.Put("a", "stored")
				source := store(t, name, id)
				if resumed {
					resumeAndAdd(t, cloud, source, id)
				}
				sweepClean(t, cloud, id)
			}
		})
	}
}

// Its state is empty, and no look came before the create that was cut off.
func TestFormat2DeadSandboxIsSwept(t *testing.T) {
	t.Parallel()
	const id = "20270102-122118-eovpdwc2"
	cloud := testenv.NewCloud(t)
	cloud.Put("a", "stored")
	cloud.Put("ab", "")
	store(t, "format2-dead", id)

	_, err := tfrunner.Sweep(t.Context(), tfrunner.SweepOptions{IDs: []string{id}, Env: cloud.Env()})
	var leak *tfrunner.LeakError
	require.ErrorAs(t, err, &leak)
	assert.Equal(t, &tfrunner.LeakError{Sandbox: id, Orphans: []tfrunner.Object{{Address: "fake_object.b"}}}, leak)
	assert.Equal(t, []string{"ab"}, cloud.Objects())
	assert.NoDirExists(t, entryOf(id))
}

// It does not say what its environment was, so a sweep that finds nothing cannot know that it has asked in the right place.
func TestFormat3DeadSandboxIsSweptWhereItsObjectsAre(t *testing.T) {
	t.Parallel()
	const id = "20270102-153227-aisxjvng"
	cloud := testenv.NewCloud(t)
	cloud.Put("a", "stored")
	cloud.Put("ab", "")
	store(t, "format3-dead", id)

	_, err := tfrunner.Sweep(t.Context(), tfrunner.SweepOptions{IDs: []string{id}, Env: testenv.NewCloud(t).Env()})
	require.ErrorContains(t, err, "its environment was not recorded")
	sweepClean(t, cloud, id)
}
