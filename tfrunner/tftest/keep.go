package tftest

import (
	"fmt"
	"os"
)

// A keepMode says which sandboxes outlast their tests.
type keepMode int

const (
	keepNever keepMode = iota
	keepAlways
	keepFailed
)

func readKeepMode() (keepMode, error) {
	switch value := os.Getenv("TFRUNNER_KEEP"); value {
	case "", "0", "never":
		return keepNever, nil
	case "1", "always":
		return keepAlways, nil
	case "failed":
		return keepFailed, nil
	default:
		return keepNever, fmt.Errorf("TFRUNNER_KEEP is %q; want always, failed or never", value)
	}
}
