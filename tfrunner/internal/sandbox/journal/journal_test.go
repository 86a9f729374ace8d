package journal

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func open(t *testing.T, path string) *Journal {
	t.Helper()
	j, err := Open(path)
	require.NoError(t, err)
	t.Cleanup(func() { j.Close() })
	return j
}

func fresh(t *testing.T) *Journal { return open(t, filepath.Join(t.TempDir(), "journal")) }

func thing(state string) Snapshot {
	return Snapshot{Provider: "p", Type: "t", State: json.RawMessage(state)}
}

// configure takes the region for public, and the token for a secret.
func configure(j *Journal, region, token string) string {
	settings := Settings{"region": json.RawMessage(`"` + region + `"`), "token": json.RawMessage(`"` + token + `"`)}
	return j.Configure("p", settings, func(name string) bool { return name == "region" })
}

func create(t *testing.T, j *Journal, state, config string) int {
	t.Helper()
	seq, err := j.Begin(thing(`{}`), config, Absent)
	require.NoError(t, err)
	j.Found(seq, thing(state), config)
	return seq
}

func TestSamePlace(t *testing.T) {
	j := fresh(t)
	nested := func(host, token string) string {
		return j.Configure("p", Settings{"cluster": []byte(`[{"host":"` + host + `","token":"` + token + `"}]`)}, func(string) bool { return false })
	}
	east, renewed, west := configure(j, "east", "1"), configure(j, "east", "2"), configure(j, "west", "1")
	one, oneRenewed, other := nested("one", "1"), nested("one", "2"), nested("other", "1")
	assert.True(t, j.SamePlace(east)(renewed))
	assert.False(t, j.SamePlace(east)(west))
	assert.True(t, j.SamePlace(one)(oneRenewed))
	assert.False(t, j.SamePlace(one)(other), "a setting that is not stored counts too")
}

func TestMintedIsWhatThePlanDidNotHave(t *testing.T) {
	j := fresh(t)
	seq, err := j.Begin(thing(`{"name":"app","arn":null,"id":null}`), "", Absent)
	require.NoError(t, err)
	j.Found(seq, thing(`{"name":"app","id":"app","arn":"arn:app","vpc_id":"vpc-1","default_acl_id":"acl-1"}`), "")
	assert.Equal(t, []string{"acl-1", "arn:app"}, j.Get(seq).Minted)
	assert.True(t, open(t, j.path).AnyHolding("vpc-1", Object.Alive))
	assert.False(t, j.AnyHolding("vpc-2", Object.Alive))
}

// Record format 2 moved an object to any configuration that found one like it.
func TestObjectOfFormat2GoesBackToWhereItWasMade(t *testing.T) {
	path := filepath.Join(t.TempDir(), "journal")
	require.NoError(t, os.WriteFile(path, []byte(`{"object":{"seq":1,"status":"live","config":"west","origin":"east","state":{}}}
{"object":{"seq":2,"status":"doubtful","config":"east","origin":"","state":{}}}
`), 0o600))
	j := open(t, path)
	assert.Equal(t, "east", j.Get(1).Config)
	assert.True(t, j.Get(2).InDoubt())
}

func TestFind(t *testing.T) {
	j := fresh(t)
	east, west := configure(j, "east", ""), configure(j, "west", "")
	const state = `{"id":"same","rules":[{"port":1},{"port":2}],"note":null,"tags":null}`
	inEast, inWest := create(t, j, state, east), create(t, j, state, west)
	alone := create(t, j, `{"id":"alone","size":1}`, east)
	j.Found(alone, thing(`{"id":"renamed","size":2}`), east)

	for name, c := range map[string]struct {
		state, config string
		want          int
	}{
		"a twin, by its configuration": {state, west, inWest},
		"as Terraform normalizes it":   {`{"tags":{},"note":"","rules":[{"port":2},{"port":1}],"id":"same"}`, east, inEast},
		"by a state that it once had":  {`{"id":"alone","size":1}`, east, alone},
		"by its id":                    {`{"id":"renamed","size":3}`, east, alone},
		"not by an id that two have":   {`{"id":"same"}`, east, 0},
		"not another's":                {`{"id":"imported"}`, east, 0},
	} {
		o, _ := j.Find(thing(c.state), c.config)
		assert.Equal(t, c.want, o.Seq, name)
	}
}

func TestAnotherProcessRebuildsAConfigurationWithoutItsSecrets(t *testing.T) {
	first := fresh(t)
	east := configure(first, "east", "secret-1")
	create(t, first, `{"id":"a"}`, east)
	text, err := os.ReadFile(first.path)
	require.NoError(t, err)
	assert.NotContains(t, string(text), "secret")

	j := open(t, first.path)
	exact, _ := j.Settings(east)
	assert.Nil(t, exact)
	configure(j, "west", "secret-2")
	exact, others := j.Settings(east)
	assert.Nil(t, exact)
	assert.Equal(t, []Settings{{"region": []byte(`"east"`), "token": []byte(`"secret-2"`)}}, others)
	configure(j, "west", "secret-1")
	exact, _ = j.Settings(east)
	assert.Equal(t, Settings{"region": []byte(`"east"`), "token": []byte(`"secret-1"`)}, exact)
}

func TestEveryPrefixOfTheFileOpens(t *testing.T) {
	j := fresh(t)
	east := configure(j, "east", "")
	j.Lost(create(t, j, `{"id":"a"}`, east), Gone)
	j.Name(create(t, j, `{"id":"b"}`, east), "t.b")
	j.Note(Note{Kind: Orphan, Address: "t.c"})
	text, err := os.ReadFile(j.path)
	require.NoError(t, err)

	path := filepath.Join(t.TempDir(), "journal")
	var read *Journal
	for size := range len(text) + 1 {
		require.NoError(t, os.WriteFile(path, text[:size], 0o600))
		read, err = Open(path)
		require.NoError(t, err)
	}
	all := func(Object) bool { return true }
	assert.Equal(t, j.Objects(all), read.Objects(all))
	assert.Equal(t, j.Notes(), read.Notes())

	require.NoError(t, os.WriteFile(path, append([]byte("{torn\n"), text...), 0o600))
	_, err = Open(path)
	assert.ErrorContains(t, err, "is damaged")
}

func TestNoCreateBeginsUnlessItIsStored(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "later")
	j := open(t, filepath.Join(dir, "journal"))
	_, err := j.Begin(thing(`{}`), "", Absent)
	require.ErrorContains(t, err, "cannot write")

	require.NoError(t, os.Mkdir(dir, 0o700))
	create(t, j, `{"id":"a"}`, "")
	assert.Len(t, open(t, j.path).Objects(Object.Alive), 1)
}

func TestWaves(t *testing.T) {
	j := fresh(t)
	create(t, j, `{"id":"network"}`, "")
	slow, err := j.Begin(thing(`{}`), "", Absent)
	require.NoError(t, err)
	create(t, j, `{"id":"subnet"}`, "")
	create(t, j, `{"id":"server"}`, "")
	j.Found(slow, thing(`{"id":"database"}`), "")

	var ids [][]string
	for _, wave := range Waves(j.Objects(Object.Alive)) {
		ids = append(ids, nil)
		for _, o := range wave {
			ids[len(ids)-1] = append(ids[len(ids)-1], o.ID)
		}
	}
	assert.Equal(t, [][]string{{"database", "server"}, {"subnet"}, {"network"}}, ids)
}
