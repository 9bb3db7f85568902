package replication

import (
	"errors"
	"fmt"
	"time"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication/internal/control"
	"github.com/oyako-net/oyako/replication/internal/link"
	"github.com/oyako-net/oyako/replication/internal/message"
	"github.com/oyako-net/oyako/replication/internal/serverworld"
	"github.com/oyako-net/oyako/replication/internal/session"
	"github.com/oyako-net/oyako/replication/transport"
)

// Peer is a player, as the server knows it. It lasts through a broken connection that is resumed.
// It belongs to its server's goroutine.
type Peer struct {
	client   serverworld.Client
	server   *Server
	identity Identity
	limits   limiter
	watched  []donburi.Entity
	claims   []claim

	pausedFor int64         // the mark of the control message that a paused client has to confirm
	heardAt   time.Duration // when its last datagram came
	absent    time.Duration // since it was heard or its connection broke, without the server's own stalls
	broke     error         // why its connection broke
}

// ID returns the player's id.
func (p *Peer) ID() ecs.PeerID { return ecs.PeerID(p.client.ID) }

// Identity returns what [ServerOptions.Admit] said of the player.
func (p *Peer) Identity() Identity { return p.identity }

// Connected reports false while the player is waiting to resume, and once it has left.
func (p *Peer) Connected() bool { return p.client.Conn != nil }

// Stats describes the server's side of the connection.
func (p *Peer) Stats() Stats {
	s := statsOf(&p.client.Session)
	s.Inputs, s.LateInputs, s.Overruled, s.HeaderBytes = p.client.Uplink.Inputs, p.client.Uplink.Late, p.client.Uplink.Overruled, p.client.Sender.HeaderBytes()
	return s
}

// Kick ends the player's session, and tells it why. OnLeave follows in the next Update.
func (p *Peer) Kick(reason string) { p.end(reason, fmt.Errorf("%w: %s", ErrKicked, reason)) }

func (p *Peer) end(goodbye string, why error) {
	if p.client.Left != nil {
		return
	}
	if p.client.Conn != nil {
		p.client.Flush(p.server.inst.Now, time.Second, p.server.opts.Budget, nil)
		_ = p.client.Conn.Close(goodbye)
	}
	p.client.Conn, p.client.Left = nil, why
}

func (p *Peer) unconfirmed() int { return p.client.Link.Undelivered() + p.client.Outbox.Waiting() }

func (p *Peer) pauseUntil(n any) {
	p.client.Paused, p.pausedFor, p.client.Link.Sending = true, control.Send(p.client.Link, n), 1
}

func (p *Peer) receive() {
	s := p.server
	p.absent += s.passed
	for n := 0; n < session.MaxReads && p.client.Conn != nil; n++ {
		data, err := p.client.Conn.Receive()
		if err != nil {
			p.disconnect(err)
		}
		if data == nil {
			break
		}
		p.heardAt, p.absent = s.inst.Now, 0
		p.read(data)
	}
	switch {
	case p.client.Conn == nil && p.absent >= s.opts.Grace:
		p.end("", p.broke)
	case p.client.Conn != nil && p.absent > s.opts.IdleTimeout:
		p.end("the client was silent for too long", fmt.Errorf("%w: silent for %v", transport.ErrClosed, s.opts.IdleTimeout))
	}
	if p.client.Paused && p.client.Link.Delivered(control.Channel, p.pausedFor) {
		p.client.Paused, p.client.Link.Sending = false, len(s.channels)
	}
}

func (p *Peer) disconnect(err error) {
	_ = p.client.Conn.Close("")
	p.client.Conn, p.broke, p.absent = nil, err, 0
	if _, goodbye := errors.AsType[*transport.GoodbyeError](err); goodbye {
		p.end("", err)
	}
}

func (p *Peer) read(data []byte) {
	s := p.server
	if !p.limits.allowDatagram(s.inst.Now, len(data)) {
		p.client.Dropped++
		return
	}
	if _, resuming := control.ReadResume(data); resuming {
		return
	}
	datagram, ok := p.client.Read(data, s.inst.Now, p.client.Uplink.Read)
	if !ok {
		return
	}
	s.world.Reading = p.client.Sender
	if datagram.HasState {
		p.client.Uplink.Commit()
	}
	// Beyond its limit a client still moves; only its messages have to come again.
	if p.limits.allowMessages(s.inst.Now, datagram.Messages) {
		p.takeMessages()
	} else {
		p.client.Dropped++
	}
	s.world.Reading = nil
}

func (p *Peer) takeMessages() {
	s := p.server
	var err error
	s.received, err = p.client.Accept(s.inst.Now, s.received)
	for i := 0; i < len(s.received) && err == nil && p.client.Left == nil; i++ {
		if a := s.received[i]; a.Channel == control.Channel {
			err = p.takeNotice(a.Data)
		} else {
			err = p.takeLetter(a)
		}
	}
	if err != nil {
		p.end("the client broke the protocol", fmt.Errorf("%w: %w", transport.ErrClosed, err))
	}
}

func (p *Peer) takeNotice(data []byte) error {
	n, err := control.Read(data)
	switch n := n.(type) {
	case *control.OversizeWrite:
		// One that is too early or too old is no worse than a lost datagram.
		if p.client.Uplink.ReadOversize(n.Record) == nil {
			p.client.Uplink.Commit()
		}
	case *control.Spawn:
		return p.spawn(n)
	case *control.Despawn:
		p.despawn(n.Key)
	default:
		return errors.Join(link.ErrMalformed, err)
	}
	return nil
}

func (p *Peer) takeLetter(a session.Received) error {
	s := p.server
	l, err := message.Read(s.inst.Plan, a.Channel, a.Data)
	if err != nil || s.world.Playback != nil {
		return err
	}
	target, _ := s.world.Entry(l.Target)
	if !p.client.Sender.Status(l.Target).MayHave {
		target = nil
	}
	s.world.Dispatcher.Deliver(&l, p.client.ID, target, &p.client.Undelivered)
	return nil
}
