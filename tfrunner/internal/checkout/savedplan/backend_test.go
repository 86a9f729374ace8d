package savedplan

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestBackendsDifferByLocationNotByCredentials(t *testing.T) {
	type settings = map[string]any
	for _, c := range []struct {
		planned, current settings
		want             []string
	}{
		{settings{"bucket": "b", "key": "prod", "profile": "reader", "secret_key": "1"}, settings{"bucket": "b", "key": "prod", "assume_role": settings{}, "region": nil}, nil},
		{settings{"bucket": "a", "key": "prod"}, settings{"bucket": "b", "key": "test", "workspace_key_prefix": "w"}, []string{"bucket", "key", "workspace_key_prefix"}},
		{settings{"conn_str": "postgres://reader:p@ss@db/tf"}, settings{"conn_str": "postgres://db/tf"}, nil},
		{settings{"conn_str": "user=a password='x y' host=db"}, settings{"conn_str": "user=b password=z host=db"}, nil},
		{settings{"conn_str": "postgres://a@db/prod"}, settings{"conn_str": "postgres://a@db/test"}, []string{"conn_str"}},
		{settings{"secret_suffix": "prod", "client_key": "1"}, settings{"secret_suffix": "test", "client_key": "2"}, []string{"secret_suffix"}},
	} {
		assert.ElementsMatch(t, c.want, backend{Settings: c.planned}.differences(backend{Settings: c.current}))
	}
}
