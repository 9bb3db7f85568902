package lobby

import (
	"maps"
	"sync"

	"golang.org/x/time/rate"
)

// maxCallers bounds a callerLimit's memory. Further callers share one allowance.
const maxCallers = 1 << 16

// callerLimit is a rate limit that applies to each caller separately.
type callerLimit struct {
	perMinute int
	mu        sync.Mutex
	callers   map[string]*rate.Limiter
}

func newCallerLimit(perMinute int) *callerLimit {
	return &callerLimit{perMinute: perMinute, callers: map[string]*rate.Limiter{}}
}

func perMinute(n int) *rate.Limiter { return rate.NewLimiter(rate.Limit(n)/60, n) }

// take uses one of a caller's allowance, or fails with ErrTooOften. The empty caller is not limited.
func (l *callerLimit) take(caller string) error {
	if caller == "" {
		return nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.callers[caller] == nil && len(l.callers) >= maxCallers {
		caller = ""
	}
	if l.callers[caller] == nil {
		l.callers[caller] = perMinute(l.perMinute)
	}
	if !l.callers[caller].Allow() {
		return ErrTooOften
	}
	return nil
}

// sweep forgets the callers whose allowance is full again.
func (l *callerLimit) sweep() {
	l.mu.Lock()
	defer l.mu.Unlock()
	maps.DeleteFunc(l.callers, func(_ string, r *rate.Limiter) bool { return r.Tokens() >= float64(l.perMinute) })
}
