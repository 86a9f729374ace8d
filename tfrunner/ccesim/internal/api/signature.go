package api

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"
)

const (
	algorithm  = "SDK-HMAC-SHA256"
	dateHeader = "X-Sdk-Date"
	dateLayout = "20060102T150405Z"
	maxSkew    = 15 * time.Minute
)

var authorization = regexp.MustCompile(`^` + algorithm + ` Access=([^,]*), ?SignedHeaders=([^,]*), ?Signature=(\w*)$`)

// Keys are an account's access key and secret key.
type Keys struct{ Access, Secret string }

// Sign dates r, and signs it with all the headers that it has.
func (k Keys) Sign(r *http.Request, body []byte, now time.Time) {
	r.Header.Set(dateHeader, now.UTC().Format(dateLayout))
	var names []string
	for name := range r.Header {
		names = append(names, strings.ToLower(name))
	}
	slices.Sort(names)
	r.Header.Set("Authorization", fmt.Sprintf("%s Access=%s, SignedHeaders=%s, Signature=%s",
		algorithm, k.Access, strings.Join(names, ";"), k.signature(r, names, body)))
}

// Verify checks r's signature. Clients differ in the headers they sign, so it follows r's own list.
func (k Keys) Verify(r *http.Request, body []byte, now time.Time) error {
	parts := authorization.FindStringSubmatch(r.Header.Get("Authorization"))
	if parts == nil {
		return errors.New("the request has no " + algorithm + " signature")
	}
	access, names, signature := parts[1], strings.Split(parts[2], ";"), parts[3]
	date, err := time.Parse(dateLayout, r.Header.Get(dateHeader))
	switch {
	case access != k.Access:
		return errors.New("the access key is unknown")
	case err != nil:
		return errors.New(dateHeader + " is missing or malformed")
	case now.Sub(date).Abs() > maxSkew:
		return errors.New(dateHeader + " is more than 15 minutes off")
	case !hmac.Equal([]byte(signature), []byte(k.signature(r, names, body))):
		return errors.New("the signature does not match the request")
	}
	return nil
}

func (k Keys) signature(r *http.Request, names []string, body []byte) string {
	var headers strings.Builder
	for _, name := range names {
		value := r.Header.Get(name)
		if name == "host" {
			value = r.Host // net/http keeps it out of the header map
		}
		fmt.Fprintf(&headers, "%s:%s\n", name, strings.TrimSpace(value))
	}
	canonical := strings.Join([]string{
		r.Method,
		canonicalPath(r.URL.Path),
		canonicalQuery(r.URL.Query()),
		headers.String(),
		strings.Join(names, ";"),
		cmp.Or(r.Header.Get("X-Sdk-Content-Sha256"), fmt.Sprintf("%x", sha256.Sum256(body))),
	}, "\n")

	mac := hmac.New(sha256.New, []byte(k.Secret))
	fmt.Fprintf(mac, "%s\n%s\n%x", algorithm, r.Header.Get(dateHeader), sha256.Sum256([]byte(canonical)))
	return fmt.Sprintf("%x", mac.Sum(nil))
}

func canonicalPath(path string) string {
	return strings.ReplaceAll(escape(strings.TrimSuffix(path, "/")), "%2F", "/") + "/"
}

func canonicalQuery(query url.Values) string {
	var pairs []string
	for _, key := range slices.Sorted(maps.Keys(query)) {
		for _, value := range slices.Sorted(slices.Values(query[key])) {
			pairs = append(pairs, escape(key)+"="+escape(value))
		}
	}
	return strings.Join(pairs, "&")
}

func escape(text string) string {
	return strings.ReplaceAll(url.QueryEscape(text), "+", "%20")
}
