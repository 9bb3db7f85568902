package replication

import (
	"math"
	"time"

	"github.com/oyako-net/oyako/replication/internal/clock"
)

// updatePlayback is Update for a server that shows a recording or another server's game.
// It runs the ticks up to dueTick, however little time has passed, in as many steps as catching up takes.
func (s *Server) updatePlayback(now time.Time, dueTick int64) error {
	inst := s.inst
	elapsed := int64(inst.Ticks(s.stopwatch.Advance(now, math.MaxInt64)) + clock.TickSlack)
	for again := true; again; again = inst.Pass.Tick < dueTick {
		s.tickOffset = min(dueTick, inst.Pass.Tick+int64(inst.Ticks(clock.MaxCatchUp))+1) - elapsed
		if err := s.update(now); err != nil {
			return err
		}
	}
	// While no ticks run, clients must still be welcomed and acknowledged.
	for _, p := range s.peers {
		if inst.Now-p.client.FlushedAt >= 2*time.Second/time.Duration(inst.SendRate) {
			s.fanout.flush(p, nil)
		}
	}
	return nil
}
