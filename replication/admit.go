package replication

import (
	"fmt"
	"slices"

	"github.com/oyako-net/oyako/replication/internal/control"
	"github.com/oyako-net/oyako/replication/internal/serverworld"
	"github.com/oyako-net/oyako/replication/internal/session"
	"github.com/oyako-net/oyako/replication/transport"
)

// Accept takes a connection that did not come from one of the server's listeners.
func (s *Server) Accept(conn transport.Conn) {
	if s.world.Closed {
		_ = conn.Close(session.ReasonShutDown)
		return
	}
	s.handshakes.Add(conn)
}

func (s *Server) acceptWaiting() { s.handshakes.Poll(s.Accept) }

func (s *Server) runHandshakes() {
	s.acceptWaiting()
	// The game's callbacks may add callers, or close the server.
	callers := s.handshakes.Pending
	s.handshakes.Pending = nil
	callers = slices.DeleteFunc(callers, func(c *session.PendingConn) bool {
		return s.world.Closed && s.refuse(c, session.ReasonShutDown) || s.hear(c)
	})
	if s.handshakes.Pending = append(callers, s.handshakes.Pending...); s.world.Closed {
		s.handshakes.ClosePending(session.ReasonShutDown)
	}
}

// hear reads from a caller, and reports whether it has been dealt with.
func (s *Server) hear(c *session.PendingConn) (done bool) {
	for range session.MaxReads {
		data, err := c.Conn.Receive()
		if err != nil {
			_ = c.Conn.Close("")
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
	if c.Waited += s.passed; c.Waited > session.HandshakeTimeout {
		return s.refuse(c, session.ReasonTimeout)
	}
	if c.Link != nil && c.Link.Busy() && s.inst.Now-c.FlushedAt >= session.MessageInterval {
		c.Flush(s.inst.Now, session.MessageInterval, s.opts.Budget, nil)
	}
	return false
}

func (s *Server) read(c *session.PendingConn, data []byte) (done bool) {
	hello, refusal := c.ReadHello(data, s.channels, s.inst.Now)
	switch {
	case refusal != "":
		return s.refuse(c, refusal)
	case hello == nil:
		return false
	case hello.Digest != s.digest:
		s.opts.Log.Info("a client was built from another declaration", "remote", c.Info.Remote)
		control.Send(c.Link, &control.Mismatch{Description: s.inst.Description})
		c.Mismatched = true
		return false
	}
	return s.admit(c, hello.Token)
}

func (s *Server) refuse(c *session.PendingConn, reason string) (done bool) {
	s.opts.Log.Info("a client was refused", "remote", c.Info.Remote, "why", reason)
	_ = c.Conn.Close(reason)
	return true
}

func (s *Server) admit(c *session.PendingConn, token string) (done bool) {
	if len(s.peers) >= s.opts.MaxPlayers {
		return s.refuse(c, fmt.Sprintf("the game is full (%d players)", s.opts.MaxPlayers))
	}
	identity, err := s.identify(c, token)
	if err != nil {
		return s.refuse(c, err.Error())
	}
	if s.world.Closed { // by the game's Admit
		return s.refuse(c, session.ReasonShutDown)
	}
	c.Dropped = 0 // the session's counts start here
	c.Link.Receiving = len(s.channels)
	p := &Peer{client: serverworld.Client{Session: c.Session}, server: s, identity: identity, heardAt: s.inst.Now, limits: newLimiter(s.opts.Limits)}
	s.world.AddClient(&p.client)
	s.peers = append(s.peers, p)
	p.pauseUntil(&control.Welcome{Peer: p.client.ID, Secret: p.client.Resume.Secret, Level: s.levelNotice()})
	for _, f := range s.onJoin {
		f(p)
	}
	return true
}

// identify asks the game who a client is.
func (s *Server) identify(c *session.PendingConn, token string) (Identity, error) {
	if s.opts.Admit == nil {
		return Identity{}, nil
	}
	s.world.Admitting = c.Conn
	defer func() { s.world.Admitting = nil }()
	return s.opts.Admit(Applicant{token, c.Info.Transport, c.Info.Remote})
}

func (s *Server) resume(c *session.PendingConn, ticket control.ResumeRequest) (done bool) {
	i := slices.IndexFunc(s.peers, func(p *Peer) bool { return p.client.Resume.Secret.Equal(ticket.Secret) && p.client.Left == nil })
	if i < 0 {
		return s.refuse(c, session.ReasonSessionOver)
	}
	p := s.peers[i]
	if ticket.Attempt <= p.client.Resume.Attempt {
		return s.refuse(c, session.ReasonSuperseded)
	}
	if p.client.Conn != nil {
		_ = p.client.Conn.Close(session.ReasonSuperseded)
	}
	p.client.Conn, p.client.Info, p.client.Resume, p.heardAt, p.absent = c.Conn, c.Info, ticket, s.inst.Now, 0
	return true
}
