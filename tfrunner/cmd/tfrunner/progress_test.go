package main

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/terraformrunner/terraform-runner/tfrunner"
	"github.com/terraformrunner/terraform-runner/tfrunner/tfplan"
)

// A screen follows the one escape sequence that progress uses: up so many lines, and erase from there.
type screen struct{ lines []string }

func (s *screen) Write(data []byte) (int, error) {
	text := string(data)
	if up := regexp.MustCompile(`^\r\x1b\[(\d+)A\x1b\[J`).FindStringSubmatch(text); up != nil {
		n, _ := strconv.Atoi(up[1])
		s.lines, text = s.lines[:len(s.lines)-n], text[len(up[0]):]
	}
	for line := range strings.Lines(text) {
		s.lines = append(s.lines, strings.TrimSuffix(line, "\n"))
	}
	return len(data), nil
}

func creation(kind tfrunner.EventKind, address string, elapsed time.Duration) tfrunner.Event {
	return tfrunner.Event{Kind: kind, Address: address, Action: tfplan.Create, Elapsed: elapsed}
}

func TestLiveProgress(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		var s screen
		p := &progress{out: &s, size: func() (int, int, bool) { return 40, 4, true }}
		err := p.step("Applying", func() error {
			for i := range 4 {
				p.event(creation(tfrunner.ResourceStarted, fmt.Sprintf("a.b[%d]", i)+strings.Repeat("長", 10*i), 0))
			}
			time.Sleep(2*time.Second + time.Millisecond)
			p.event(creation(tfrunner.ResourceFinished, "a.b[0]", 2*time.Second))
			assert.Equal(t, []string{
				"  a.b[0]: created in 2.0s",
				"⠋ Applying 2s",
				"  ⠋ creating 2s  a.b[1]長長長長長長長…",
				"  ⠋ creating 2s  a.b[2]長長長長長長長…",
			}, s.lines, "the live area neither wraps nor scrolls")
			return nil
		})
		assert.NoError(t, err)
		assert.Equal(t, []string{"  a.b[0]: created in 2.0s", "Applying: done in 2.0s"}, s.lines)
	})
}

func TestPlainProgress(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		var log strings.Builder
		p, refused := newProgress(&log), errors.New("refused")
		err := p.step("Applying", func() error {
			p.event(creation(tfrunner.ResourceStarted, "a.b\x1b[2J", 0))
			p.event(creation(tfrunner.ResourceProgress, "a.b\x1b[2J", 10*time.Second))
			time.Sleep(90 * time.Second)
			p.event(creation(tfrunner.ResourceFailed, "a.b\x1b[2J", 90*time.Second))
			return refused
		})
		assert.ErrorIs(t, err, refused)
		assert.Equal(t, `Applying...
  a.b\x1b[2J: creating
  a.b\x1b[2J: still creating after 10.0s
  a.b\x1b[2J: failed after 1m30s
Applying: failed in 1m30s
`, log.String())
	})
}
