//go:build unix

package test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
	"github.com/terraformrunner/terraform-runner/tfrunner"
)

// checkProtection tries objects that AWS refuses to delete, and creates that no look can vouch for.
func checkProtection(t *testing.T, moto *testenv.Moto) {
	const provider = "provider \"aws\" {\n  s3_use_path_style = true\n}\n"
	// through returns a module whose calls pass by a handler, which reports whether it has answered.
	through := func(t *testing.T, module string, handle func(w http.ResponseWriter, r *http.Request, body string) bool) tfrunner.Config {
		target, err := url.Parse(moto.URL)
		require.NoError(t, err)
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			if r.Body = io.NopCloser(strings.NewReader(string(body))); handle == nil || !handle(w, r, string(body)) {
				httputil.NewSingleHostReverseProxy(target).ServeHTTP(w, r)
			}
		}))
		t.Cleanup(server.Close)
		env := moto.Env()
		env["AWS_ENDPOINT_URL"] = server.URL
		return tfrunner.Config{Env: env, Dir: testenv.Files(t, map[string]string{"main.tf": provider + module})}
	}
	fail := func(w http.ResponseWriter) bool {
		http.Error(w, "<ErrorResponse><Error><Code>ExpiredToken</Code></Error></ErrorResponse>", http.StatusBadRequest)
		return true
	}
	bucket := func(t *testing.T, method, path string, body ...string) int {
		request, err := http.NewRequestWithContext(t.Context(), method, moto.URL+"/"+path, strings.NewReader(strings.Join(body, "")))
		require.NoError(t, err)
		request.Header.Set("Authorization", "AWS4-HMAC-SHA256 Credential=test/20270101/eu-west-1/s3/aws4_request")
		response, err := http.DefaultClient.Do(request)
		require.NoError(t, err)
		defer response.Body.Close()
		return response.StatusCode
	}

	const protected = `
resource "aws_dynamodb_table" "this" {
  name                        = %q
  billing_mode                = "PAY_PER_REQUEST"
  hash_key                    = "id"
  deletion_protection_enabled = true
  attribute {
    name = "id"
    type = "S"
  }
}`

	t.Run("protection is turned off", func(t *testing.T) {
		t.Parallel()
		r := newSandbox(t, through(t, `resource "aws_s3_bucket" "full" { bucket = "full" }`+fmt.Sprintf(protected, "protected"), nil))
		mustDeploy(t, r)
		require.Equal(t, http.StatusOK, bucket(t, http.MethodPut, "full/written-by-the-test"))
		require.NoError(t, r.Close())
		assert.Equal(t, http.StatusNotFound, bucket(t, http.MethodHead, "full"))
	})
	t.Run("protection stays on what may be older", func(t *testing.T) {
		t.Parallel()
		var looked atomic.Bool
		leak := closeLeaking(t, through(t, fmt.Sprintf(protected, "unseen"), func(w http.ResponseWriter, r *http.Request, _ string) bool {
			return strings.HasSuffix(r.Header.Get("X-Amz-Target"), "DescribeTable") && !looked.Swap(true) && fail(w)
		}))
		assert.ErrorContains(t, leak, "DeletionProtection")
	})
	t.Run("a delete is not forced on what may hold another's", func(t *testing.T) {
		t.Parallel()
		require.Equal(t, http.StatusOK, bucket(t, http.MethodPut, "versioned", "<CreateBucketConfiguration><LocationConstraint>eu-west-1</LocationConstraint></CreateBucketConfiguration>"))
		require.Equal(t, http.StatusOK, bucket(t, http.MethodPut, "versioned?versioning", "<VersioningConfiguration><Status>Enabled</Status></VersioningConfiguration>"))
		var forced atomic.Bool
		_ = closeLeaking(t, through(t, "resource \"aws_s3_object\" \"this\" {\n bucket = \"versioned\"\n key = \"locked\"\n}", func(w http.ResponseWriter, r *http.Request, _ string) bool {
			if r.Header.Get("X-Amz-Bypass-Governance-Retention") == "true" {
				forced.Store(true)
			}
			return r.Method == http.MethodDelete && fail(w)
		}))
		assert.False(t, forced.Load(), "it would unlock the older versions of a key that was deleted")
	})
	t.Run("a create that could take over what no look can see is refused", func(t *testing.T) {
		t.Parallel()
		const subscription = "resource \"aws_sns_topic_subscription\" %q {\n topic_arn = %s\n protocol = \"sqs\"\n endpoint = %s\n}\n"
		r := newSandbox(t, through(t, `
resource "aws_sns_topic" "unseen" { name = "unseen" }
resource "aws_sns_topic" "own" { name = "own" }
`+fmt.Sprintf(subscription, "own", "aws_sns_topic.own.arn", `"arn:aws:sqs:eu-west-1:123456789012:theirs"`)+
			fmt.Sprintf(subscription, "theirs", `"arn:aws:sns:eu-west-1:123456789012:theirs"`, `"arn:aws:sqs:eu-west-1:123456789012:theirs"`),
			func(w http.ResponseWriter, _ *http.Request, body string) bool {
				return regexp.MustCompile(`GetTopicAttributes.*unseen`).MatchString(body) && fail(w)
			}))
		_, err := r.Deploy(t.Context())
		refused := map[string]string{}
		for _, d := range mustBeRunError(t, err).Diagnostics {
			refused[d.Address] = d.Detail
		}
		assert.Len(t, refused, 2)
		assert.Contains(t, refused["aws_sns_topic.unseen"], "the look for that failed")
		assert.Contains(t, refused["aws_sns_topic_subscription.theirs"], "belongs to nothing that the sandbox made")
	})
	t.Run("an object that is older than its create is spared", func(t *testing.T) {
		t.Parallel()
		var deleted atomic.Bool
		r := newSandbox(t, through(t, `resource "aws_sfn_activity" "this" { name = "older" }`, func(w http.ResponseWriter, r *http.Request, _ string) bool {
			action := r.Header.Get("X-Amz-Target")
			if strings.HasSuffix(action, "DeleteActivity") {
				deleted.Store(true)
			}
			if action != "" {
				fmt.Fprint(w, `{"activityArn": "arn:aws:states:eu-west-1:123456789012:activity:older", "name": "older", "creationDate": 1700000000}`)
			}
			return action != ""
		}))
		_, err := r.Deploy(t.Context())
		assert.ErrorContains(t, err, "was made at 2023-11-14T22:13:20Z")
		require.NoError(t, r.Close())
		assert.False(t, deleted.Load())
	})
}
