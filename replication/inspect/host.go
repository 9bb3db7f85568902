package inspect

import (
	"slices"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/internal/bitstats"
	"github.com/oyako-net/oyako/replication/internal/serverworld"
)

const (
	maxDeparted = 16
	// memory is for how many ticks a server knows whether inputs were late: over four seconds at any rate.
	memory = 1024
)

// host is the side of a server.
type host struct {
	*Inspector
	server   *replication.Server
	present  []*visit // in order of id
	departed []*line
}

// visit is a line to a peer.
type visit struct {
	*line
	peer    *replication.Peer
	session *serverworld.Client
	// inputs is by tick, and holds from since on.
	inputs [memory]Punctuality
	since  int64
}

func newHost(in *Inspector, s *replication.Server) *host {
	h := &host{Inspector: in, server: s}
	h.greet()
	return h
}

func (h *host) Before(int) {}
func (h *host) After(int)  {}

func (h *host) Enter(stage plan.Stage) {
	switch stage {
	case plan.Receiving:
		for _, v := range h.greet() {
			h.ledger.sent.Add(bitstats.Handshake, 8*v.link.PayloadSent)
			h.ledger.received.Add(bitstats.Handshake, 8*v.link.PayloadReceived)
		}
	case plan.Applying:
		tick := h.inst.Pass.Tick + 1
		for _, v := range h.present {
			if v.inputs[tick%memory] = OnTime; v.session.Uplink.InputDiffers(tick) {
				v.inputs[tick%memory] = Late
			}
		}
	case plan.Capturing:
		h.ranges.sampleWorld(h.inst)
	case plan.Idle, plan.Closed:
		h.present = slices.DeleteFunc(h.present, h.attend)
	}
}

// greet taps the peers that are new, and returns them.
func (h *host) greet() []*visit {
	known, newest := len(h.present), uint32(0)
	if known > 0 {
		newest = h.present[known-1].Peer
	}
	for _, s := range plan.Unwrap(h.server).Clients {
		if s.ID > newest {
			v := &visit{line: newLine(h.Inspector, s.Link, s.Sender.Measure, s.Uplink.Measure), session: s, since: h.inst.Pass.Tick + 1}
			v.peer, _ = h.server.Peer(ecs.PeerID(s.ID))
			v.Peer, v.Name, v.Transport, v.State = s.ID, v.peer.Identity().Name, v.peer.Stats().Transport, "connected"
			tidy(&v.Name)
			h.present = append(h.present, v)
		}
	}
	return h.present[known:]
}

// attend does what is due for a peer, and reports whether that has left.
func (h *host) attend(v *visit) (left bool) {
	v.readNotes(func(n *note) { h.take(v, n) })
	v.sample(h.inst.Now, v.peer.Stats)
	switch _, stays := h.server.Peer(v.peer.ID()); {
	case !stays:
		v.State = "left"
		v.end()
		h.departed = keepLast(append(h.departed, v.line), maxDeparted)
		return true
	case v.peer.Connected():
		v.State = "connected"
	default:
		v.State = "interrupted"
	}
	return false
}

func (h *host) take(v *visit, n *note) {
	answer := note{First: n.First}
	for _, d := range n.Doubts[:min(len(n.Doubts), doubtsPerNote)] {
		d.Peer, d.Input = v.peer.ID(), v.judge(d, h.inst.Pass.Tick)
		d.tidy()
		v.mispredicted(d.Misprediction)
		answer.Inputs = append(answer.Inputs, d.Input)
	}
	if len(answer.Inputs) > 0 && !congested(v.link) {
		answer.send(v.link)
	}
	for _, o := range n.Offences {
		o.Peer, o.Rule = v.peer.ID(), min(o.Rule, Ownership)
		o.tidy()
		if entry := v.offence(o); entry != nil {
			entry.Count = o.Count
		}
	}
	h.ranges.merge(n.Ranges)
}

func (v *visit) judge(d doubt, now int64) Punctuality {
	oldest := max(v.since, now-memory+1)
	if d.Tick < oldest || d.Tick > now || d.Since >= d.Tick {
		return Unknown
	}
	for tick := max(d.Since+1, oldest); tick <= d.Tick; tick++ {
		if v.inputs[tick%memory] == Late {
			return Late
		}
	}
	if d.Since+1 < oldest {
		return Unknown
	}
	return OnTime
}

func (h *host) lines() []*line {
	all := make([]*line, 0, len(h.present)+len(h.departed))
	for _, v := range h.present {
		all = append(all, v.line)
	}
	return append(all, h.departed...)
}

func (h *host) stop() {
	for _, v := range h.present {
		v.end()
	}
}
