package replication

import (
	"errors"
	"fmt"
	"time"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/internal/systems/interest"
	"github.com/oyako-net/oyako/replication/internal/control"
	"github.com/oyako-net/oyako/replication/internal/link"
	"github.com/oyako-net/oyako/replication/internal/message"
	"github.com/oyako-net/oyako/replication/internal/snapshot"
	"github.com/oyako-net/oyako/replication/internal/uplink"
	"github.com/oyako-net/oyako/replication/transport"
)

// Peer is a player, as the server knows it. It lasts through a broken connection that is resumed.
// It belongs to its server's goroutine.
type Peer struct {
	session
	server   *Server
	id       uint32
	identity Identity
	ticket   control.ResumeRequest // the last that was honoured

	sender  *snapshot.Sender
	inbox   *uplink.Receiver
	outbox  *message.Outbox
	limits  limiter
	viewer  *interest.Viewer
	watched []donburi.Entity
	claims  []claim

	// While paused, the client is sent nothing but notices, until the one at pausedFor has arrived.
	paused    bool
	pausedFor int64
	advanced  int64 // the last snapshot that its sender has been given

	heardAt time.Duration
	absent  time.Duration // since it was heard or its connection broke, without the server's own stalls
	broke   error
	left    error // why it has gone, or is about to
}

// ID returns the player's id.
func (p *Peer) ID() ecs.PeerID { return ecs.PeerID(p.id) }

// Identity returns what [ServerOptions.Admit] said of the player.
func (p *Peer) Identity() Identity { return p.identity }

// Connected reports false while the player is waiting to resume, and once it has left.
func (p *Peer) Connected() bool { return p.conn != nil }

// Stats describes the server's side of the connection.
func (p *Peer) Stats() Stats {
	s := p.stats()
	s.Inputs, s.LateInputs, s.Overruled, s.HeaderBytes = p.inbox.Inputs, p.inbox.Late, p.inbox.Overruled, p.sender.HeaderBytes()
	return s
}

// Kick ends the player's session, and tells it why. OnLeave follows in the next Update.
func (p *Peer) Kick(reason string) { p.end(reason, fmt.Errorf("%w: %s", ErrKicked, reason)) }

func (p *Peer) end(goodbye string, why error) {
	if p.left != nil {
		return
	}
	if p.conn != nil {
		p.flush(p.server.inst.Now, time.Second, p.server.opts.Budget, nil)
		_ = p.conn.Close(goodbye)
	}
	p.conn, p.left = nil, why
}

func (p *Peer) unconfirmed() int { return p.link.Undelivered() + p.outbox.Waiting() }

func (p *Peer) pauseUntil(n any) {
	p.paused, p.pausedFor, p.link.Sending = true, control.Send(p.link, n), 1
}

func (p *Peer) receive() {
	s := p.server
	p.absent += s.passed
	for n := 0; n < maxReads && p.conn != nil; n++ {
		data, err := p.conn.Receive()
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
	case p.conn == nil && p.absent >= s.opts.Grace:
		p.end("", p.broke)
	case p.conn != nil && p.absent > s.opts.IdleTimeout:
		p.end("the client was silent for too long", fmt.Errorf("%w: silent for %v", transport.ErrClosed, s.opts.IdleTimeout))
	}
	if p.paused && p.link.Delivered(control.Channel, p.pausedFor) {
		p.paused, p.link.Sending = false, len(s.door.channels)
	}
}

func (p *Peer) disconnect(err error) {
	_ = p.conn.Close("")
	p.conn, p.broke, p.absent = nil, err, 0
	if _, goodbye := errors.AsType[*transport.GoodbyeError](err); goodbye {
		p.end("", err)
	}
}

func (p *Peer) read(data []byte) {
	s := p.server
	if !p.limits.allowDatagram(s.inst.Now, len(data)) {
		p.dropped++
		return
	}
	if _, resuming := control.ReadResume(data); resuming {
		return
	}
	r, err := p.link.Read(data, p.info.Overhead, s.inst.Now)
	hasState := err == nil && r.Bool()
	if hasState {
		err = p.inbox.Read(r)
	}
	messages := 0
	if err == nil {
		messages, err = p.link.ReadMessages()
	}
	if err != nil {
		if !errors.Is(err, link.ErrStale) {
			p.dropped++
		}
		return
	}
	s.world.Reading = p.sender
	if hasState {
		p.inbox.Commit()
	}
	// Beyond its limit a client still moves; only its messages have to come again.
	if p.limits.allowMessages(s.inst.Now, messages) {
		p.takeMessages()
	} else {
		p.dropped++
	}
	s.world.Reading = nil
}

func (p *Peer) takeMessages() {
	s := p.server
	var err error
	s.arrived, err = accept(p.link, s.inst.Now, s.arrived)
	for i := 0; i < len(s.arrived) && err == nil && p.left == nil; i++ {
		if a := s.arrived[i]; a.channel == control.Channel {
			err = p.takeNotice(a.data)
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
		if p.inbox.ReadOversize(n.Record) == nil {
			p.inbox.Commit()
		}
	case *control.Spawn:
		if p.watches() {
			return p.refuseSpawn(n)
		}
		return p.spawn(n)
	case *control.Despawn:
		p.despawn(n.Key)
	default:
		return errors.Join(link.ErrMalformed, err)
	}
	return nil
}

func (p *Peer) takeLetter(a arrival) error {
	s := p.server
	l, err := message.Read(s.inst.Plan, a.channel, a.data)
	if err != nil || p.watches() {
		return err
	}
	target, _ := s.world.Entry(l.Target)
	if !p.sender.Status(l.Target).MayHave {
		target = nil
	}
	p.deliver(&s.clerk, s.opts.Log, &l, p.id, target)
	return nil
}
