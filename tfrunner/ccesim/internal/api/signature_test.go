package api

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

var (
	keys = Keys{Access: "access", Secret: "secret"}
	noon = time.Date(2026, 6, 1, 12, 0, 0, 0, time.UTC)
)

const (
	target = "/api/v3/clusters//a%20b/%C3%A9~?b=2&a=z+y&a=%2A"
	body   = `{"duration":-1}` + "\n"
)

func signed() *http.Request {
	r := httptest.NewRequest(http.MethodPost, target, strings.NewReader(body))
	r.Header.Set("Accept", " application/json ")
	keys.Sign(r, []byte(body), noon)
	return r
}

// The signature was computed with sha256sum and openssl, from a canonical request written out by its rules.
func TestSign(t *testing.T) {
	t.Parallel()
	assert.Equal(t, "SDK-HMAC-SHA256 Access=access, SignedHeaders=accept;x-sdk-date, "+
		"Signature=983f3917a48b7d5015f9165f3ec891b1247af6270df4428fb7c0ec986fb9dd24", signed().Header.Get("Authorization"))
}

func TestVerify(t *testing.T) {
	t.Parallel()
	const mismatch = "does not match"
	for name, test := range map[string]struct {
		change func(*http.Request)
		want   string
	}{
		"unsigned header": {func(r *http.Request) { r.Header.Set("X-Project-Id", "p") }, ""},
		"host":            {func(r *http.Request) { r.Host = "cluster." + r.Host }, ""},
		"query order":     {func(r *http.Request) { r.URL.RawQuery = "a=*&a=z%20y&b=2" }, ""},
		"method":          {func(r *http.Request) { r.Method = http.MethodPut }, mismatch},
		"path":            {func(r *http.Request) { r.URL.Path = strings.ReplaceAll(r.URL.Path, "//", "/") }, mismatch},
		"query":           {func(r *http.Request) { r.URL.RawQuery += "&c=3" }, mismatch},
		"signed header":   {func(r *http.Request) { r.Header.Set("Accept", "*/*") }, mismatch},
		"no date":         {func(r *http.Request) { r.Header.Del(dateHeader) }, "missing or malformed"},
		"no signature":    {func(r *http.Request) { r.Header.Del("Authorization") }, "has no SDK-HMAC-SHA256 signature"},
	} {
		t.Run(name, func(t *testing.T) {
			r := signed()
			test.change(r)
			if err := keys.Verify(r, []byte(body), noon); test.want == "" {
				assert.NoError(t, err)
			} else {
				assert.ErrorContains(t, err, test.want)
			}
		})
	}

	assert.ErrorContains(t, keys.Verify(signed(), nil, noon), mismatch)
	assert.ErrorContains(t, Keys{"access", "other"}.Verify(signed(), []byte(body), noon), mismatch)
	assert.ErrorContains(t, Keys{"other", "secret"}.Verify(signed(), []byte(body), noon), "access key is unknown")
	for _, skew := range []time.Duration{-maxSkew, maxSkew} {
		assert.NoError(t, keys.Verify(signed(), []byte(body), noon.Add(skew)))
		assert.ErrorContains(t, keys.Verify(signed(), []byte(body), noon.Add(skew+skew/100)), "15 minutes off")
	}
}
