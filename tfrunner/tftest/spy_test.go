package tftest_test

import (
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/terraformrunner/terraform-runner/internal/testenv"
)

func TestMain(m *testing.M) { os.Exit(testenv.Main(m)) }

// A spy stands in for a test, so that its failures can be read.
type spy struct {
	testing.TB
	log      strings.Builder
	failed   bool
	cleanups []func()
}

// spyOn runs body as a test, with its cleanups, and returns what it logged and whether it failed.
func spyOn(t testing.TB, body func(testing.TB)) (log string, failed bool) {
	s := &spy{TB: t}
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer func() {
			if cause := recover(); cause != nil {
				s.Error("panic:", cause)
			}
		}()
		defer func() {
			for _, cleanup := range slices.Backward(s.cleanups) {
				cleanup()
			}
		}()
		body(s)
	}()
	<-done
	return s.log.String(), s.failed
}

// runAsTest lets an example run a test, and prints the log of one that fails.
func runAsTest(body func(testing.TB)) {
	if log, failed := spyOn(nameless{}, body); failed {
		fmt.Print(log)
	}
}

type nameless struct{ testing.TB }

func (nameless) Name() string { return "Example" }
func (nameless) Helper()      {}

func (s *spy) Cleanup(f func())                  { s.cleanups = append(s.cleanups, f) }
func (s *spy) Failed() bool                      { return s.failed }
func (s *spy) Log(args ...any)                   { fmt.Fprintln(&s.log, args...) }
func (s *spy) Logf(format string, args ...any)   { s.Log(fmt.Sprintf(format, args...)) }
func (s *spy) Errorf(format string, args ...any) { s.Error(fmt.Sprintf(format, args...)) }
func (s *spy) Fatalf(format string, args ...any) { s.Fatal(fmt.Sprintf(format, args...)) }

func (s *spy) Error(args ...any) {
	s.Log(args...)
	s.failed = true
}

func (s *spy) Fatal(args ...any) {
	s.Error(args...)
	runtime.Goexit()
}
