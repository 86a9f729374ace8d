package retention

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestLift(t *testing.T) {
	t.Parallel()
	assert.JSONEq(t, `{"skip_destroy": false, "deletion_protection": false, "deletion_policy": "DELETE", "public": true}`,
		string(Lift([]byte(`{"skip_destroy": true, "deletion_protection": true, "deletion_policy": "PREVENT", "public": true}`))))
	assert.Nil(t, Lift([]byte(`{"skip_destroy": false, "deletion_policy": "DELETE", "public": true}`)))
}
