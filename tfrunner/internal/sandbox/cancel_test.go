package sandbox

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestWorkOnCancelDoesNotOutliveItsStop(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		var done []string
		onCancel(ctx, func() { done = append(done, "stopped in time") })()
		stop := onCancel(ctx, func() {
			time.Sleep(time.Hour)
			done = append(done, "slow")
		})
		cancel()
		stop()
		assert.Equal(t, []string{"slow"}, done)
	})
}
