package retention

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestSwitchesOfADelete(t *testing.T) {
	t.Parallel()
	assert.JSONEq(t, `{"deletion_protection": "INACTIVE", "disable_api_termination": false, "subnet_change_protection": true}`,
		string(Unprotect([]byte(`{"deletion_protection": "ACTIVE", "disable_api_termination": true, "subnet_change_protection": true}`))))
	assert.JSONEq(t, `{"force_destroy": true, "force": false}`, string(Force([]byte(`{"force_destroy": null, "force": false}`))))
	assert.JSONEq(t, `{"skip_final_snapshot": true}`, string(SkipSnapshot([]byte(`{"skip_final_snapshot": false}`))))
	assert.Nil(t, Unprotect([]byte(`{"enable_deletion_protection": false}`)))
}

func TestLift(t *testing.T) {
	t.Parallel()
	assert.JSONEq(t, `{"skip_destroy": false, "deletion_protection": false, "deletion_policy": "DELETE", "public": true}`,
		string(Lift([]byte(`{"skip_destroy": true, "deletion_protection": true, "deletion_policy": "PREVENT", "public": true}`))))
	assert.Nil(t, Lift([]byte(`{"skip_destroy": false, "deletion_policy": "DELETE", "public": true}`)))
}
