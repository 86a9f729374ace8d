package redact

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestCredentials(t *testing.T) {
	t.Parallel()
	assert.ElementsMatch(t, []string{"aws-secret", "hw-access", "session-token", "in-a-url", "in-a-dsn"}, Credentials(map[string]string{
		"AWS_SECRET_ACCESS_KEY":       "aws-secret",
		"HW_ACCESS_KEY":               "hw-access",
		"sas_token":                   "session-token",
		"conn_str":                    "postgres://me:in-a-url@db/state",
		"PG_CONN_STR":                 "host=db password=in-a-dsn",
		"ARM_CLIENT_SECRET":           "test",
		"AWS_WEB_IDENTITY_TOKEN_FILE": "/var/run/token",
		"AWS_REGION":                  "eu-central-1",
		"key":                         "prod/terraform.tfstate",
	}))
}
