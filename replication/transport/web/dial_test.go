package web

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/replication/transport"
)

// fakeDialer is a dialer that takes a set time, and the connection that it makes.
type fakeDialer struct {
	transport.Conn
	takes           time.Duration
	fails           error
	started, closed bool
}

func (r *fakeDialer) dial(context.Context) (transport.Conn, error) {
	r.started = true
	time.Sleep(r.takes)
	return r, r.fails
}

func (r *fakeDialer) Close(string) error {
	r.closed = true
	return nil
}

func TestRace(t *testing.T) {
	const headStart = 10
	refused := errors.New("refused")
	for name, c := range map[string]struct {
		preferred, fallback fakeDialer
		fallbackWins        bool
		decidedAt           time.Duration
	}{
		"preferred is quick":         {fakeDialer{takes: 9}, fakeDialer{}, false, 9},
		"preferred is late but wins": {fakeDialer{takes: 12}, fakeDialer{takes: 5}, false, 12},
		"preferred fails at once":    {fakeDialer{takes: 1, fails: refused}, fakeDialer{takes: 2}, true, 3},
		"preferred is too slow":      {fakeDialer{takes: 99}, fakeDialer{takes: 2}, true, 12},
		"fallback fails":             {fakeDialer{takes: 99}, fakeDialer{fails: refused}, false, 99},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				winner, loser := &c.preferred, &c.fallback
				if c.fallbackWins {
					winner, loser = loser, winner
				}
				start := time.Now()
				conn, err := race(t.Context(), c.preferred.dial, c.fallback.dial, headStart)
				require.NoError(t, err)
				assert.Same(t, winner, conn)
				assert.Equal(t, c.decidedAt, time.Since(start))

				time.Sleep(time.Second)
				synctest.Wait()
				assert.False(t, winner.closed)
				assert.Equal(t, loser.started && loser.fails == nil, loser.closed)
				assert.Equal(t, c.fallbackWins || c.decidedAt > headStart, c.fallback.started)
			})
		})
	}
}
