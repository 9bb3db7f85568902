package replication

import (
	"crypto/rand"
	"fmt"
	"slices"
	"time"

	"github.com/oyako-net/oyako/replication/internal/control"
	"github.com/oyako-net/oyako/replication/internal/link"
	"github.com/oyako-net/oyako/replication/internal/message"
	"github.com/oyako-net/oyako/replication/internal/snapshot"
	"github.com/oyako-net/oyako/replication/internal/uplink"
	"github.com/oyako-net/oyako/replication/transport"
)

const (
	maxCallers    = 2048
	callerTimeout = 10 * time.Second
	callerBytes   = 128 << 10 // that a client may send before it is admitted
	// versionRefusal starts the goodbye to a client with another wire version. It must never change.
	versionRefusal = "wire version"
	shutDown       = "the server has shut down"
	busy           = "the server is busy; try again"
	tooSilent      = "the client did not introduce itself in time"
	sessionOver    = "the session has ended; join again"
	tooTalkative   = "the client sent too much before it was admitted"
	superseded     = "the session was resumed on another connection"
)

// door is the connections that are not yet a peer's.
type door struct {
	listeners []transport.Listener
	callers   []*caller
	channels  []link.Channel
	digest    [16]byte
}

type caller struct {
	session
	waited   time.Duration
	answered bool     // it has been told that its game is another, and is to hang up
	heard    [][]byte // by a router, to be heard again by a server
}

// Accept takes a connection that did not come from one of the server's listeners.
func (s *Server) Accept(conn transport.Conn) {
	if s.closed {
		_ = conn.Close(shutDown)
		return
	}
	s.door.add(conn)
}

func (d *door) add(conn transport.Conn) {
	if len(d.callers) >= maxCallers {
		_ = d.callers[0].conn.Close(busy)
		d.callers = slices.Delete(d.callers, 0, 1)
	}
	d.callers = append(d.callers, &caller{session: session{conn: conn, info: conn.Info()}})
}

func (d *door) close(reason string) {
	for _, c := range d.callers {
		_ = c.conn.Close(reason)
	}
	d.callers = nil
}

func (s *Server) acceptWaiting() { s.door.poll(s.Accept) }

// poll empties the listeners, and forgets those that have closed.
func (d *door) poll(take func(transport.Conn)) {
	d.listeners = slices.DeleteFunc(d.listeners, func(l transport.Listener) bool {
		for range maxCallers / 2 {
			conn, err := l.Accept()
			if conn == nil {
				return err != nil
			}
			take(conn)
		}
		return false
	})
}

func (s *Server) answerDoor() {
	s.acceptWaiting()
	// The game's callbacks may add callers, or close the server.
	callers := s.door.callers
	s.door.callers = nil
	callers = slices.DeleteFunc(callers, func(c *caller) bool { return s.closed && s.refuse(c, shutDown) || s.hear(c) })
	if s.door.callers = append(callers, s.door.callers...); s.closed {
		s.door.close(shutDown)
	}
}

// hear reads from a caller, and reports whether it has been dealt with.
func (s *Server) hear(c *caller) (done bool) {
	for range maxReads {
		data, err := c.conn.Receive()
		if err != nil {
			_ = c.conn.Close("")
			return true
		}
		if data == nil {
			break
		}
		if ticket, ok := control.ReadResume(data); ok {
			return s.resume(c, ticket)
		}
		if s.read(c, data) {
			return true
		}
	}
	if c.waited += s.passed; c.waited > callerTimeout {
		return s.refuse(c, tooSilent)
	}
	if c.link != nil && c.link.Busy() && s.inst.Now-c.flushedAt >= messageInterval {
		c.flush(s.inst.Now, messageInterval, s.opts.Budget, nil)
	}
	return false
}

// greet takes a datagram, and returns the caller's Hello if that completes it, or a reason to refuse the caller.
func (c *caller) greet(data []byte, channels []link.Channel, now time.Duration) (hello *control.Hello, refusal string) {
	if len(data) > 0 && data[0]&0x7f != link.Version {
		return nil, fmt.Sprintf("%s %d here, and %d on the client; build both with the same release of Oyako", versionRefusal, link.Version, data[0]&0x7f)
	}
	if c.link == nil {
		c.link = link.New(channels, link.FirstSequence)
		c.link.Sending, c.link.Receiving = 1, 1
	}
	r, err := c.link.Read(data, c.info.Overhead, now)
	if c.link.PayloadReceived > callerBytes {
		return nil, tooTalkative
	}
	if err != nil || r.Bool() {
		return nil, ""
	}
	if _, err := c.link.ReadMessages(); err != nil {
		return nil, ""
	}
	arrived, err := accept(c.link, now, nil)
	if err == nil && (len(arrived) == 0 || c.answered) {
		return nil, ""
	}
	if err == nil {
		n, _ := control.Read(arrived[0].data)
		hello, _ = n.(*control.Hello)
	}
	if hello == nil || len(hello.Token) > control.MaxToken {
		return nil, "the client's introduction is malformed"
	}
	return hello, ""
}

func (s *Server) read(c *caller, data []byte) (done bool) {
	hello, refusal := c.greet(data, s.door.channels, s.inst.Now)
	switch {
	case refusal != "":
		return s.refuse(c, refusal)
	case hello == nil:
		return false
	case hello.Digest != s.door.digest:
		s.opts.Log.Info("a client was built from another declaration", "remote", c.info.Remote)
		control.Send(c.link, &control.Mismatch{Description: s.inst.Description})
		c.answered = true
		return false
	}
	return s.admit(c, hello.Token)
}

func (s *Server) refuse(c *caller, reason string) (done bool) {
	s.opts.Log.Info("a client was refused", "remote", c.info.Remote, "why", reason)
	_ = c.conn.Close(reason)
	return true
}

func (s *Server) admit(c *caller, token string) (done bool) {
	if len(s.peers) >= s.opts.MaxPlayers {
		return s.refuse(c, fmt.Sprintf("the game is full (%d players)", s.opts.MaxPlayers))
	}
	p := &Peer{session: c.session, server: s, heardAt: s.inst.Now, limits: newLimiter(s.opts.Limits), viewer: s.fanout.survey.NewViewer()}
	if s.opts.Admit != nil {
		var err error
		if p.identity, err = s.opts.Admit(Applicant{token, c.info.Transport, c.info.Remote}); err != nil {
			return s.refuse(c, err.Error())
		}
	}
	if s.closed { // by the hook
		return s.refuse(c, shutDown)
	}
	s.lastID++
	p.id, p.link.Receiving = s.lastID, len(s.door.channels)
	_, _ = rand.Read(p.ticket.Secret[:]) // it never fails
	p.sender, p.inbox = snapshot.NewSender(s.world.Store, p.link, p.id), uplink.NewReceiver(s.inst, &s.world.Env, p.id)
	p.outbox = message.NewOutbox(s.inst.Plan, p.link, p.sender)
	p.pauseUntil(&control.Welcome{Peer: p.id, Secret: p.ticket.Secret, Level: s.levelNotice()})
	s.peers, s.byID[p.id] = append(s.peers, p), p
	call(s.onJoin, p)
	return true
}

func (s *Server) resume(c *caller, ticket control.ResumeRequest) (done bool) {
	i := slices.IndexFunc(s.peers, func(p *Peer) bool { return p.ticket.Secret.Equal(ticket.Secret) && p.left == nil })
	if i < 0 {
		return s.refuse(c, sessionOver)
	}
	p := s.peers[i]
	if ticket.Attempt <= p.ticket.Attempt {
		return s.refuse(c, superseded)
	}
	if p.conn != nil {
		_ = p.conn.Close(superseded)
	}
	p.conn, p.info, p.ticket, p.heardAt, p.absent = c.conn, c.info, ticket, s.inst.Now, 0
	return true
}
