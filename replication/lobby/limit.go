package lobby

import (
	"maps"
	"sync"

	"golang.org/x/time/rate"
)

// maxCallers bounds a limit's memory. Further callers share one allowance.
const maxCallers = 1 << 16

// limit lets each caller do something so many times a minute.
type limit struct {
	perMinute int
	mu        sync.Mutex
	callers   map[string]*rate.Limiter
}

func newLimit(perMinute int) *limit {
	return &limit{perMinute: perMinute, callers: map[string]*rate.Limiter{}}
}

func perMinute(n int) *rate.Limiter { return rate.NewLimiter(rate.Limit(n)/60, n) }

func (l *limit) take(caller string) error {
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

// sweep forgets the callers whose allowance is whole again.
func (l *limit) sweep() {
	l.mu.Lock()
	defer l.mu.Unlock()
	maps.DeleteFunc(l.callers, func(_ string, r *rate.Limiter) bool { return r.Tokens() >= float64(l.perMinute) })
}
