package lobby

import (
	"cmp"
	"errors"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/internal/control"
	"github.com/oyako-net/oyako/replication/internal/session"
	"github.com/oyako-net/oyako/replication/transport"
)

// roomServer is one of a room's two servers, the players' or the spectators', and admits to it by ticket.
type roomServer struct {
	room         *Room
	reservations reservations
	branch       *session.Branch // where the lobby's router puts this server's connections

	// Under the room's lock.
	server        *replication.Server // nil until attach
	applicant     *ticketHolder       // whose ticket admit has redeemed, until the server has taken or refused that client
	ticketHolders map[*replication.Peer]*ticketHolder
	secrets       map[*replication.Peer]control.Secret // of every peer, as the router knows them
}

// ticketHolder is a client that occupies a place.
type ticketHolder struct {
	key     string            // that of its place in reservations, which need not be its Identity's
	counted replication.Stats // its statistics as last counted
}

func newRoomServer(r *Room, capacity int) *roomServer {
	return &roomServer{
		room: r, branch: r.lobby.router.NewBranch(),
		ticketHolders: map[*replication.Peer]*ticketHolder{}, secrets: map[*replication.Peer]control.Secret{},
		reservations: reservations{capacity: capacity, keyed: map[string]int{}, pending: map[string]reservation{}},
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
	server.OnJoin(s.addClient)
	server.OnConnectionChange(func(p *replication.Peer) {
		if takenOver := !s.secrets[p].Equal(s.secretOf(p)); takenOver {
			s.removeClient(p)
			s.addClient(p)
		}
	})
	server.OnLeave(func(p *replication.Peer, _ error) {
		s.countTrafficOf(p)
		s.removeClient(p)
	})
}

func (s *roomServer) secretOf(p *replication.Peer) control.Secret {
	return plan.Unwrap(s.server).Client(uint32(p.ID())).Resume.Secret
}

// addClient notes that the client which admit has just accepted is now a peer's.
func (s *roomServer) addClient(p *replication.Peer) {
	s.secrets[p] = s.secretOf(p)
	s.branch.AddSession(uint32(p.ID()), s.secrets[p])
	if s.applicant != nil {
		s.ticketHolders[p] = s.applicant
		s.applicant = nil
	}
}

// removeClient undoes addClient, and gives up the client's place.
func (s *roomServer) removeClient(p *replication.Peer) {
	delete(s.secrets, p)
	s.branch.RemoveSession(uint32(p.ID()))
	s.release(s.ticketHolders[p])
	delete(s.ticketHolders, p)
}

// releaseRefused gives up the place of a client that was refused after its ticket had been redeemed.
// The server does not report that, so it is called before the next admission and after each Update.
func (s *roomServer) releaseRefused() {
	s.release(s.applicant)
	s.applicant = nil
}

func (s *roomServer) release(h *ticketHolder) {
	if h != nil {
		s.reservations.release(h.key)
		s.room.lobby.publishSoon()
	}
}

// admit redeems an applicant's ticket, and then asks the game's own Admit, with the ticket's name as the token.
func (s *roomServer) admit(a replication.Applicant) (who replication.Identity, err error) {
	s.releaseRefused()
	guest, err := s.redeem(a.Token)
	if err != nil {
		return who, s.room.lobby.countRefusal(err)
	}
	who.Name, a.Token = guest.name, guest.name
	if admit := s.room.game.Server.Admit; admit != nil {
		who, err = admit(a)
	}
	if err != nil {
		s.releaseRefused()
		return who, err
	}
	who.Key = cmp.Or(who.Key, guest.key)

	present, _ := s.server.Peer(ecs.PeerID(plan.Unwrap(s.server).IDOfKey(who.Key)))
	s.countTrafficOf(present) // a takeover resets its statistics
	if old := s.ticketHolders[present]; s.applicant != nil && (old == nil || old.key != guest.key) {
		// The game's Admit may have made it another player than the one who has the place of the ticket's key.
		s.applicant.key, err = s.reservations.unshare(guest.key)
	}
	return who, s.room.lobby.countRefusal(err)
}

// redeem uses up the ticket in a token, and sets applicant. The room's own clients need none: their token is their name.
func (s *roomServer) redeem(token string) (reservation, error) {
	ticket, err := s.room.lobby.signer.verify(token)
	// The router passes on only verified tickets, so a pipe without one is the room's own client, from Server.Connect.
	if session.InProcess(plan.Unwrap(s.server).Admitting) && (errors.Is(err, ErrNoTicket) || errors.Is(err, ErrAltered)) {
		return reservation{name: token}, nil
	}
	if err != nil {
		return reservation{}, err
	}
	guest, err := s.reservations.check(ticket, true)
	if err == nil {
		s.applicant = &ticketHolder{key: guest.key}
	}
	return guest, err
}

func (s *roomServer) takeRoutedConns() (all []transport.Conn) {
	for conn, _ := s.branch.Accept(); conn != nil; conn, _ = s.branch.Accept() {
		all = append(all, conn)
	}
	return all
}

func (s *roomServer) countTraffic() {
	for p := range s.ticketHolders {
		s.countTrafficOf(p)
	}
}

func (s *roomServer) countTrafficOf(p *replication.Peer) {
	if h := s.ticketHolders[p]; h != nil {
		s.room.game.counters.addTraffic(p, &h.counted)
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
