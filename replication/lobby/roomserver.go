package lobby

import (
	"errors"

	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/internal/session"
	"github.com/oyako-net/oyako/replication/transport"
)

// roomServer is one of a room's two servers, the players' or the spectators', and admits to it by ticket.
type roomServer struct {
	room         *Room
	reservations reservations
	branch       *session.Branch // where the lobby's router puts this server's connections

	// Under the room's lock.
	server        *replication.Server                      // nil until attach
	lastHadTicket bool                                     // set by admit, for the OnJoin that follows it
	ticketHolders map[*replication.Peer]*replication.Stats // with their statistics as last counted
}

func newRoomServer(r *Room, capacity int) *roomServer {
	return &roomServer{
		room: r, branch: r.lobby.router.NewBranch(), ticketHolders: map[*replication.Peer]*replication.Stats{},
		reservations: reservations{capacity: capacity, pending: map[string]reservation{}},
	}
}

func (s *roomServer) options() *replication.ServerOptions {
	opts := s.room.game.Server
	opts.MaxPlayers, opts.Admit = s.reservations.capacity, s.admit
	return &opts
}

// attach sets the server, and keeps the router and the reservations in step with its peers.
func (s *roomServer) attach(server *replication.Server) {
	s.server = server
	server.OnJoin(func(p *replication.Peer) {
		id := uint32(p.ID())
		s.branch.AddSession(id, plan.Unwrap(server).Client(id).Resume.Secret)
		if s.lastHadTicket {
			s.ticketHolders[p] = new(replication.Stats)
		}
	})
	server.OnLeave(func(p *replication.Peer, _ error) {
		s.branch.RemoveSession(uint32(p.ID()))
		if counted := s.ticketHolders[p]; counted != nil {
			s.room.game.counters.addTraffic(p, counted)
			delete(s.ticketHolders, p)
			s.reservations.release()
			s.room.lobby.publishSoon()
		}
	})
}

// admit redeems an applicant's ticket, and then asks the game's own Admit, with the ticket's name as the token.
func (s *roomServer) admit(a replication.Applicant) (who replication.Identity, err error) {
	l := s.room.lobby
	ticket, err := l.signer.verify(a.Token)
	// The router passes on only verified tickets, so a pipe without one is the room's own client, from Server.Connect.
	isLocal := session.InProcess(plan.Unwrap(s.server).Admitting) && (errors.Is(err, ErrNoTicket) || errors.Is(err, ErrAltered))
	s.lastHadTicket = !isLocal
	if s.lastHadTicket {
		if err == nil {
			a.Token, err = s.reservations.check(ticket, true)
		}
		if err != nil {
			return who, l.countRefusal(err)
		}
	}
	admit := s.room.game.Server.Admit
	if admit == nil {
		return replication.Identity{Name: a.Token}, nil
	}
	who, err = admit(a)
	if err != nil && s.lastHadTicket {
		s.reservations.release()
	}
	return who, err
}

func (s *roomServer) takeRoutedConns() (all []transport.Conn) {
	for conn, _ := s.branch.Accept(); conn != nil; conn, _ = s.branch.Accept() {
		all = append(all, conn)
	}
	return all
}

func (s *roomServer) countTraffic() {
	for p, counted := range s.ticketHolders {
		s.room.game.counters.addTraffic(p, counted)
	}
}

func (s *roomServer) close(reason string) {
	_ = s.room.Do(func() {
		if s.server != nil {
			_ = s.server.Close(reason) // it logs what was undelivered
		}
	})
	_ = s.branch.Close()
}
