package diff

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

type object = map[string]any

// attributes lays out a change, given as Terraform writes it. Anything that starts with "s3cret" is a secret.
func attributes(t *testing.T, change object) []Attribute {
	t.Helper()
	change["actions"] = []string{"update"}
	data, err := json.Marshal(object{"format_version": "1.2", "resource_changes": []object{{"address": "a.b", "change": change}}})
	require.NoError(t, err)
	plan, err := tfplan.Parse(data, tfplan.Secrets("s3cret-one", "s3cret-two", "s3cret\nkey\none", "s3cret\nkey\ntwo"))
	require.NoError(t, err)
	return Attributes(plan.Changes()[0].Diff())
}

func update(before, after any) object {
	return object{"before": object{"v": before}, "after": object{"v": after}}
}

func with(change object, name string, value any) object {
	change[name] = value
	return change
}

func TestAttributes(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("é", 100)
	for name, c := range map[string]struct {
		change object
		want   string
	}{
		"every changed line, and folds between": {update("a\nb\nc\nc\nc\nc\nc\nc\nc\nd\n", "a\nB\nc\nc\nc\nc\nc\nc\nc\nD\n"), `
~ v =
  │   1  a
- │   2  b
+ │   2  B
  │   3  c
  │   4  c
⋯ │ 3 unchanged lines
  │   8  c
  │   9  c
- │  10  d
+ │  10  D`},
		"CRLF reads like LF": {update("a\r\n\tb\r\n", "a\r\n\tc\r\n"), "\n~ v =\n  │   1  a\n- │   2  \tb\n+ │   2  \tc"},
		"a line end alone": {update("a\r\nb", "a\nb\n"), `
~ v =
- │   1  a\r\n
- │   2  b
+ │   1  a\n
+ │   2  b\n`},
		"two edits in one long line": {update("one "+long+long+long+" two", "1 "+long+long+long+" 2"), `
~ v =
- │ "one ` + long[:118] + `[… 182 unchanged characters …]` + long[:118] + ` two"
+ │ "1 ` + long[:118] + `[… 182 unchanged characters …]` + long[:118] + ` 2"`},
		"a huge value says that it is cut": {object{"after": object{"v": strings.Repeat("x", 9998)}}, `
+ v = "` + strings.Repeat("x", 999) + `[… 8,000 characters cut …]` + strings.Repeat("x", 999) + `"`},
		"JSON by structure": {update(`{"Statement": [{"Action": "s3:*"}], "Id": 1}`, `{"Id":1,"Statement":[{"Action":"iam:*"},{"Action":"s3:*"}]}`), `
+ v.Statement[0] = {"Action": "iam:*"}`},
		"JSON that is only reformatted": {update(`{"a":1,"b":2}`, "{\n  \"b\": 2,\n  \"a\": 1\n}"), `
~ v (the same JSON, formatted differently)`},
		"a new value is spread out": {object{"after": object{"v": object{"a,]\":": []int{1}, "json": `{"k":"` + long + `"}`, "text": "x\n" + long}}}, `
+ v =
+ │ {
+ │   "a,]\":": [1]
+ │   "json": jsonencode({
+ │     "k": "` + long + `"
+ │   })
+ │   "text": <<-EOT
+ │     x
+ │     ` + long + `
+ │   EOT
+ │ }`},
		"unknown attributes share a line": {object{"after": object{"b": 1, "n": nil}, "after_unknown": object{"a": true, "c": true}}, `
+ b = 1
+ a, c = (known after apply)`},
		"a long value that becomes unknown": {with(update("a\nb\n", nil), "after_unknown", object{"v": true}), `
~ v = … → (known after apply)
⋯ │ 2 lines of the old value`},
		"a secret":            {update("s3cret-one", "s3cret-two"), "\n~ v = (sensitive) → (sensitive) (changed)"},
		"a mark alone":        {with(update("plain", "plain"), "after_sensitive", object{"v": true}), "\n~ v = (sensitive) → (sensitive) (same value; only its sensitive mark changed)"},
		"a secret in a value": {update("a:s3cret-one", "a:s3cret-two"), "\n~ v = \"a:(sensitive)\" → \"a:(sensitive)\" (a sensitive part changed)"},
		"a secret of several lines, beside another change": {update("s3cret-one\nkey=s3cret\nkey\none\nx\n", "s3cret-one\nkey=s3cret\nkey\ntwo\ny\n"), `
~ v = (a sensitive part changed)
  │   1  (sensitive)
- │   2  key=(sensitive)
- │   3  x
+ │   2  key=(sensitive)
+ │   3  y`},
		"JSON that holds a secret": {update(`{"p":"s3cret-one","l":"`+long+`","n":1}`, `{"p":"s3cret-one","l":"`+long+`","n":2}`), `
~ v =
  │ jsonencode({
  │   "p": "(sensitive)"
  │   "l": "` + long + `"
- │   "n": 1
+ │   "n": 2
  │ })`},
		"a list that is reordered as it grows": {update([]int{1, 2}, []int{2, 1, 3}), "\n- v[0] = 1\n+ v[1] = 1\n+ v[2] = 3"},
		"a list that shifts":                   {update([]int{1, 2, 3, 4}, []int{2, 3, 4, 5}), "\n- v[0] = 1\n+ v[3] = 5"},
	} {
		got := ""
		for _, a := range attributes(t, c.change) {
			got += fmt.Sprintf("\n%s %s", a.Op, a)
			for _, line := range a.Lines {
				got += fmt.Sprintf("\n%s %s", line.Op, line)
			}
		}
		assert.Equal(t, c.want, got, name)
	}
}

// rebuild returns the text of one side: every line but those with the other side's sign.
func rebuild(lines []Line, other Op) string {
	text := ""
	for _, line := range lines {
		if line.Op == Fold {
			text += rebuild(line.Folded, other)
		} else if line.Op != other {
			text += strings.Join(line.Text, "") + "\n"
		}
	}
	return text
}

func TestTheLinesHoldBothTexts(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	line := func() string { return []string{"", "a b c", "a 日 c", "a b, d", "```"}[random.IntN(5)] + "\n" }
	for range 300 {
		before, after := "first\nsecond\n", "first\n2nd\n"
		for range random.IntN(40) {
			switch same := line(); random.IntN(12) {
			case 0:
				before += same
			case 1:
				after += same
			case 2:
				before, after = before+same, after+line()
			default:
				before, after = before+same, after+same
			}
		}
		lines := attributes(t, update(before, after))[0].Lines
		require.Equal(t, before, rebuild(lines, Add))
		require.Equal(t, after, rebuild(lines, Remove))
		for _, l := range lines {
			for _, folded := range l.Folded {
				require.Equal(t, Keep, folded.Op, "a change is folded")
			}
		}
	}
}
