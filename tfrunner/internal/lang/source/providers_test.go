package source

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestANamespaceMayHaveAnUnderscore(t *testing.T) {
	address, err := ProviderAddress("example.com/My_Org/thing", false)
	assert.NoError(t, err)
	assert.Equal(t, "example.com/my_org/thing", address)

	_, err = ProviderAddress("example.com/org/a_thing", false)
	assert.ErrorIs(t, err, ErrProviderSource)
}
