package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestUpgrade(t *testing.T) {
	t.Parallel()
	var out strings.Builder
	assert.NoError(t, run(&out, false, "example.tfvars", "1.32.38"))
	assert.Equal(t, `create huaweicloud_cce_addon.this
version "1.32.12" is "running"
update huaweicloud_cce_addon.this
version "1.32.38" is "running"
delete huaweicloud_cce_addon.this
`, out.String())
}

func TestRefusedUpgradeStillDestroys(t *testing.T) {
	t.Parallel()
	var out strings.Builder
	assert.ErrorContains(t, run(&out, false, "", "1.33.5"), "does not fit a v1.32 cluster")
	assert.Contains(t, out.String(), "delete huaweicloud_cce_addon.this")
}
