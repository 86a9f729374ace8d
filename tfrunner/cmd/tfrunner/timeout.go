package main

import (
	"context"
	"fmt"
	"time"

	"github.com/urfave/cli/v3"
)

// timeoutFlag is carried out by [interruptible].
func timeoutFlag() cli.Flag {
	return &cli.DurationFlag{Name: "timeout", Usage: "stop after `DURATION`, such as 30m, and clean up", HideDefault: true, Validator: notNegative[time.Duration]}
}

func cleanupTimeoutFlag() cli.Flag {
	return &cli.DurationFlag{Name: "cleanup-timeout", Usage: "give up a teardown after `DURATION`, and name what is left", Value: time.Hour, Validator: notNegative[time.Duration]}
}

// withTimeout returns a context that ends when the time of -timeout has passed, if cmd has that flag and it is set.
func withTimeout(ctx context.Context, cmd *cli.Command) (context.Context, context.CancelFunc) {
	limit := cmd.Duration("timeout")
	if limit == 0 {
		return ctx, func() {}
	}
	return context.WithTimeoutCause(ctx, limit, fmt.Errorf("the -timeout of %v has passed", limit))
}
