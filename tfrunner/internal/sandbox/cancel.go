package sandbox

import "context"

// onCancel is [context.AfterFunc], but its stop waits for an f that has begun.
// So f cannot reach the providers after they have gone on to the next command, or have been closed.
func onCancel(ctx context.Context, f func()) (stop func()) {
	returned := make(chan struct{})
	detach := context.AfterFunc(ctx, func() {
		defer close(returned)
		f()
	})
	return func() {
		if !detach() {
			<-returned
		}
	}
}
