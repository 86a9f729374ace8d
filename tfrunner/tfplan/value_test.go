package tfplan_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/recorded"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

func TestValueKinds(t *testing.T) {
	recorded.Plans(t, "create", func(t *testing.T, p *tfplan.Plan) {
		input := mustResource(t, p, "terraform_data.values").After.At("input")
		for path, want := range map[string]string{
			"big":                "number 9223372036854775809",
			"fraction":           "number 0.1",
			"on":                 "bool true",
			"text":               `string "日本語 é"`,
			"nothing":            "null null",
			"missing":            "absent (absent)",
			"id":                 "unknown (known after apply)", // not in "after" at all
			"id.any[0]":          "unknown (known after apply)",
			"ids":                `list ["first", (known after apply), null]`, // both are null in "after"
			"ids.0":              `string "first"`,
			"logins[0]":          `object {"password": (sensitive), "user": "ann"}`,
			"logins[*].user":     `list ["ann"]`,
			"logins[*].password": `list [(sensitive)]`,
			"settings.logLevel":  "number 4",
			"settings.zones[1]":  `string "b"`,
		} {
			v := input.At(path)
			assert.Equal(t, want, fmt.Sprint(v.Kind(), " ", v), path)
		}
		assert.False(t, input.IsKnown())
		assert.False(t, input.IsSensitive())
		assert.True(t, input.IsMasked())
		assert.True(t, input.At("logins[0].password").IsSensitive())
		assert.Contains(t, input.Members(), "id")
		assert.Equal(t, `{"logLevel": 4, "zones": ["a", "b"]}`, input.At("settings").JSON().String())
	})
}

func TestMasks(t *testing.T) {
	after := inlineChange(t, `"actions":["create"],"after":{"whole":{"a":[1]},"none":{"true":[2]}},
		"after_unknown":{"none":{"true":[]}},"after_sensitive":{"whole":true,"none":{"true":[false]}}`).After
	assert.True(t, after.At("whole.a[0]").IsSensitive(), "true covers the whole subtree")
	assert.True(t, after.At("none").IsKnown())
	assert.False(t, after.At("none").IsMasked())
}

func TestAs(t *testing.T) {
	recorded.Plans(t, "create", func(t *testing.T, p *tfplan.Plan) {
		input := mustResource(t, p, "terraform_data.values").After.At("input")

		big, err := tfplan.As[uint64](input.At("big"))
		require.NoError(t, err)
		assert.Equal(t, uint64(1<<63+1), big)
		loose, err := tfplan.As[any](input.At("big"))
		require.NoError(t, err)
		assert.Equal(t, json.Number("9223372036854775809"), loose)

		type login struct{ User, Password string }
		logins, err := tfplan.As[[]login](input.At("logins"))
		require.NoError(t, err)
		assert.Equal(t, []login{{"ann", `canary<pass>"word`}}, logins)

		pointer, err := tfplan.As[*string](input.At("nothing"))
		require.NoError(t, err)
		assert.Nil(t, pointer)

		for path, want := range map[string]error{"nothing": tfplan.ErrNull, "ids": tfplan.ErrUnknown, "missing": tfplan.ErrAbsent} {
			_, err := tfplan.As[int](input.At(path))
			assert.ErrorIs(t, err, want, path)
		}
		for path, want := range map[string]string{
			"fractoin":             `no fractoin; did you mean "fraction"?`,
			"ids[3]":               "no [3] in a list of 3",
			"on.off":               "no off in true",
			"logins[0].password":   "cannot decode a sensitive string as int",
			"logins[0].password.x": "no x in a sensitive value",
			"big":                  "cannot decode the number as int: json: cannot unmarshal number 9223372036854775809 into Go value of type int",
			"ids[":                 "path `ids[`: want an index or a key in double quotes at the end",
		} {
			_, err := tfplan.As[int](input.At(path))
			assert.EqualError(t, err, want)
		}
	})
}

func TestEqual(t *testing.T) {
	equal := func(a, b string) bool {
		v, errA := tfplan.ValueOf(json.RawMessage(a))
		w, errB := tfplan.ValueOf(json.RawMessage(b))
		require.NoError(t, errors.Join(errA, errB))
		return v.Equal(w)
	}
	assert.True(t, equal(`{"a":1e3,"b":"\u0041"}`, `{"b":"A","a":1000.0}`))
	assert.True(t, equal(`"\u00e9"`, `"e\u0301"`))
	assert.False(t, equal(`9007199254740993`, `9007199254740992`))
	assert.False(t, equal(`1`, `"1"`))
	assert.False(t, equal(`[1,2]`, `[2,1]`))
	assert.False(t, equal(`{"a":null}`, `{}`))

	unknown := inlineChange(t, `"actions":["create"],"after":{},"after_unknown":{"a":true,"b":true}`).After
	assert.False(t, unknown.At("a").Equal(unknown.At("b")))
}

func TestDiff(t *testing.T) {
	recorded.Plans(t, "changes", func(t *testing.T, p *tfplan.Plan) {
		for name, want := range map[string][]string{
			"updated": {
				`rule[0]: (absent) -> {"port": 80}`,
				`secret: (sensitive) -> (sensitive)`,
				`tags.env: "dev" -> "ci"`,
				`tags.gone: "x" -> (absent)`,
				`value.logLevel: 4 -> 2`,
			},
			"replaced": {`id: "old" -> (known after apply)`, `name: "old" -> "new" (forces replacement)`, `value: "1" -> "2"`},
			"tainted":  {`id: "tainted" -> (known after apply)`},
			"marked":   {`value: (sensitive) -> (sensitive)`},
			"deleted":  {`id: "deleted" -> (absent)`, `name: "deleted" -> (absent)`, `region: "nowhere" -> (absent)`, `rule: [] -> (absent)`},
			"same":     nil,
		} {
			assert.Equal(t, want, lines(mustResource(t, p, "fake_object."+name).Diff()), name)
		}
	})
}

func TestReplacePaths(t *testing.T) {
	c := inlineChange(t, `"actions":["delete","create"],
		"before":{"disk":[{"size":1,"name":"a"}],"keys":{"canary":1}},"after":{"disk":[{"size":2,"name":"b"}],"keys":{"canary":2}},
		"before_sensitive":{"keys":true},"after_sensitive":{"keys":true},"replace_paths":[["disk",0,"size"],["keys","canary"]]`)
	assert.Contains(t, c.String(), "(forced by disk[0].size, keys)")
	assert.Equal(t, []string{
		`disk[0].name: "a" -> "b"`,
		`disk[0].size: 1 -> 2 (forces replacement)`,
		`keys: (sensitive) -> (sensitive) (forces replacement)`,
	}, lines(c.Diff()))
}
