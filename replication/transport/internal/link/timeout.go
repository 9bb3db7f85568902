package link

import (
	"cmp"
	"fmt"
	"time"
)

const (
	// DefaultTimeout is how long a side may be silent, unless an option says otherwise.
	DefaultTimeout = 10 * time.Second
	minTimeout     = 3 * time.Second // leaves room for a keep-alive and its answer
)

// Timeout checks a Timeout option, and fills in its default.
func Timeout(option time.Duration) (time.Duration, error) {
	timeout := cmp.Or(option, DefaultTimeout)
	if timeout < minTimeout {
		return 0, fmt.Errorf("timeout is %v: give at least %v, or 0 for the default", option, minTimeout)
	}
	return timeout, nil
}
