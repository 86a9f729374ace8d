package tfplan_test

import (
	"errors"
	"fmt"
	"io"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/recorded"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

// Every secret in the scenarios holds the word "canary".
func TestNoSecretIsPrinted(t *testing.T) {
	for _, name := range []string{"create", "settled", "destroy", "targeted", "changes"} {
		recorded.Plans(t, name, func(t *testing.T, p *tfplan.Plan) {
			require.Contains(t, string(p.JSON()), "canary")
			assert.NotContains(t, printAll(t, p), "canary")
		})
	}
	// A state does not say which variables were sensitive, so the runner does.
	recorded.Files(t, "state.json", func(t *testing.T, data []byte) {
		p, err := tfplan.ParseState(data, tfplan.Secrets("canary-default", "canary-argument"))
		require.NoError(t, err)
		assert.NotContains(t, printAll(t, p), "canary")
	})
}

func TestCopiesOfSecretsAreMasked(t *testing.T) {
	recorded.Plans(t, "settled", func(t *testing.T, p *tfplan.Plan) {
		copied := mustResource(t, p, "terraform_data.copy").After.At("output")
		assert.False(t, copied.At("url").IsSensitive())
		assert.Equal(t, `"postgres://ann:(sensitive)@db"`, copied.At("url").String())
		assert.Equal(t, `"{\"password\":\"(sensitive)\"}"`, copied.At("json").String())
		assert.Equal(t, `(sensitive)`, copied.At("json.password").String())
		assert.Equal(t, `{"(sensitive)": (sensitive)}`, copied.At("key").String())
		assert.Equal(t, "2", p.Variables()["replicas"].String())
	})
}

func TestShortSecretsGarbleNothing(t *testing.T) {
	after := inlineChange(t, `"actions":["create"],"after":{"pin":"1","copy":"1","cidr":"10.1.0.0/16","n":1},"after_sensitive":{"pin":true}`).After
	assert.Equal(t, `{"cidr": "10.1.0.0/16", "copy": (sensitive), "n": 1, "pin": (sensitive)}`, after.String())
}

func TestSecretsOutsideTheChanges(t *testing.T) {
	change := func(secret string) string {
		return `{"address":"a.b","change":{"actions":["update"],"after":{"x":"` + secret + `"},"after_sensitive":{"x":true}}}`
	}
	p := inline(t, `"resource_drift":[`+change("drifted")+`],"deferred_changes":[{"resource_change":`+change("deferred")+`}]`)
	assert.Equal(t, "(sensitive), (sensitive), plain", p.Mask("drifted, deferred, plain"))
}

func TestDiffHidesBothSidesOfASecret(t *testing.T) {
	c := inlineChange(t, `"actions":["update"],"before":{"a":"canary-1","b":"canary-2"},"after":{"a":"canary-3","b":"canary-4"},
		"before_sensitive":{"a":true},"after_sensitive":{"b":true}`)
	assert.Equal(t, []string{"a: (sensitive) -> (sensitive)", "b: (sensitive) -> (sensitive)"}, lines(c.Diff()))
}

func TestCheckMasksAndJoinsFailures(t *testing.T) {
	recorded.Plans(t, "create", func(t *testing.T, p *tfplan.Plan) {
		err := p.Check(
			func(*tfplan.Plan) error { return fmt.Errorf("log in with %q: %w", `canary<pass>"word`, io.EOF) },
			func(*tfplan.Plan) error { return nil },
			func(*tfplan.Plan) error { return errors.New("another") },
			nil,
		)
		assert.EqualError(t, err, "log in with \"(sensitive)\": EOF\nanother\na check is nil")
		assert.ErrorIs(t, err, io.EOF)
	})
}
