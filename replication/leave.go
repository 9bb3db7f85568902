package replication

import (
	"fmt"
	"slices"
)

// removeLeftPeers removes the peers whose sessions have ended, also those that an OnLeave has kicked.
func (s *Server) removeLeftPeers() {
	for again := true; again; {
		again = false
		for i := 0; i < len(s.peers); {
			if s.peers[i].client.LeaveErr == nil {
				i++
				continue
			}
			s.removePeer(i)
			again = true
		}
	}
}

// removePeer removes the peer at a position in peers, calls OnLeave, and releases its entities.
func (s *Server) removePeer(i int) {
	p := s.peers[i]
	s.peers = slices.Delete(s.peers, i, i+1)
	s.world.RemoveClient(&p.client)
	if n := p.undelivered(); n > 0 {
		p.client.LeaveErr = fmt.Errorf("%w (%w: %d)", p.client.LeaveErr, ErrUndelivered, n)
	}
	s.opts.Log.Info("a player has left", "peer", p.client.ID, "why", p.client.LeaveErr)
	for _, f := range s.onLeave {
		s.calls.Add(func() { f(p, p.client.LeaveErr) })
	}
	s.calls.Add(func() { s.world.ReleaseOwned(&p.client) })
	s.calls.Run()
}

// reportAbsentPlayers tells the game of the players of a loaded save who have not come back in time.
func (s *Server) reportAbsentPlayers() {
	for _, call := range s.world.ExpireExpected() {
		s.calls.Add(call)
	}
	s.calls.Run()
}
