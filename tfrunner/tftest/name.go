package tftest

import (
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"os"
	"regexp"
	"strings"
	"sync"
	"testing"
)

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

// UniqueName returns a name for cloud objects that no other call, test or run gets, such as
// "tf-autoscaler-3f9a01c27b". It has at most 24 lower-case letters, digits and single hyphens.
//
// Under TFRUNNER_KEEP each call returns what it did in the last run on this machine, so that
// a resumed sandbox keeps its objects.
func UniqueName(t testing.TB) string {
	seed := rand.Text()
	if keep, _ := readKeepMode(); keep != keepNever {
		host, _ := os.Hostname()
		dir, _ := os.Getwd()
		seed = host + dir + numbered(t, "name")
	}
	label := notInName.ReplaceAllString(strings.ToLower(strings.TrimPrefix(t.Name(), "Test")), "")
	return strings.Replace(fmt.Sprintf("tf-%.10s-%.5x", label, sha256.Sum256([]byte(seed))), "--", "-", 1)
}

type countKey struct {
	test string
	kind string
}

var counts = struct {
	sync.Mutex
	of map[countKey]int
}{of: map[countKey]int{}}

// numbered returns the test's name, and from the second call for a kind of thing on, a number after it.
func numbered(t testing.TB, kind string) string {
	counts.Lock()
	defer counts.Unlock()
	key := countKey{t.Name(), kind}
	if counts.of[key]++; counts.of[key] > 1 {
		return fmt.Sprintf("%s:%d", t.Name(), counts.of[key])
	}
	t.Cleanup(func() {
		counts.Lock()
		defer counts.Unlock()
		delete(counts.of, key)
	})
	return t.Name()
}
