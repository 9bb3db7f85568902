package lobby

import (
	"errors"
	"sync/atomic"

	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/internal/session"
	"github.com/oyako-net/oyako/replication/transport"
)

// stand is one of a room's two servers, the players' or the spectators', with its way in.
// But for seats and branch, it is under the room's lock.
type stand struct {
	room   *Room
	seats  *seats
	branch atomic.Pointer[session.Branch]
	server *replication.Server

	ticketed bool                                     // the applicant that was admitted last had a ticket
	people   map[*replication.Peer]*replication.Stats // those with tickets, as last counted
}

func newStand(r *Room, size int) *stand {
	return &stand{room: r, seats: newSeats(size), people: map[*replication.Peer]*replication.Stats{}}
}

func (s *stand) options() *replication.ServerOptions {
	opts := s.room.game.Server
	opts.MaxPlayers, opts.Admit = s.seats.size, s.admit
	return &opts
}

func (s *stand) attach(server *replication.Server) {
	s.server = server
	branch := s.room.lobby.router.NewBranch()
	server.OnJoin(func(p *replication.Peer) {
		id := uint32(p.ID())
		branch.AddSession(id, plan.Unwrap(server).Client(id).Resume.Secret)
		if s.ticketed {
			s.people[p] = new(replication.Stats)
		}
	})
	server.OnLeave(func(p *replication.Peer, _ error) {
		branch.RemoveSession(uint32(p.ID()))
		if counted := s.people[p]; counted != nil {
			s.room.game.tally.traffic(p, counted)
			delete(s.people, p)
			s.seats.vacate()
			s.room.lobby.touch()
		}
	})
	s.branch.Store(branch)
}

func (s *stand) admit(a replication.Applicant) (who replication.Identity, err error) {
	l := s.room.lobby
	ticket, err := l.notary.check(a.Token)
	// The router passes on only genuine tickets, so this is a client of the room's own, from Server.Connect.
	resident := session.InProcess(plan.Unwrap(s.server).Admitting) && (errors.Is(err, ErrNoTicket) || errors.Is(err, ErrAltered))
	if s.ticketed = !resident; s.ticketed {
		if err == nil {
			a.Token, err = s.seats.honour(ticket, true)
		}
		if err != nil {
			return who, l.refuse(err)
		}
	}
	admit := s.room.game.Server.Admit
	if admit == nil {
		return replication.Identity{Name: a.Token}, nil
	}
	if who, err = admit(a); err != nil && s.ticketed {
		s.seats.vacate()
	}
	return who, err
}

func (s *stand) callers() (all []transport.Conn) {
	b := s.branch.Load()
	for conn, _ := b.Accept(); conn != nil; conn, _ = b.Accept() {
		all = append(all, conn)
	}
	return all
}

func (s *stand) countTraffic() {
	for p, counted := range s.people {
		s.room.game.tally.traffic(p, counted)
	}
}

func (s *stand) close(reason string) {
	_ = s.room.Do(func() {
		if s.server != nil {
			_ = s.server.Close(reason) // it logs what was undelivered
		}
	})
	if b := s.branch.Load(); b != nil {
		_ = b.Close()
	}
}
