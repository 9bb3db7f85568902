package netutil

import (
	"context"
	"strings"
	"time"
)

// TruncateUTF8 cuts text to at most limit bytes, and drops what is not valid UTF-8.
func TruncateUTF8(text string, limit int) string {
	return strings.ToValidUTF8(text[:min(len(text), limit)], "")
}

// Signal puts a signal in a channel of capacity 1, unless one is there already.
func Signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// Sleep waits for d, or until ctx is done.
func Sleep(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}
