package netsim

import (
	"fmt"
	"slices"
	"time"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
)

const maxDrift = 0.5

// Player is a client in a match.
type Player struct {
	*replication.Client
	// Conn is its connection, whose faults may be changed at any time.
	Conn *Conn
	// Input, if set, is called before each Update, and Draw after it.
	Input, Draw func()
	// FrameRate is how many times a second it updates.
	FrameRate int
	// Drift is the share by which its clock runs fast, or slow if negative: from -0.5 to 0.5.
	Drift float64
	// Err is what Update last returned.
	Err error

	match                *Match
	lastFrame, nextFrame time.Time
	clockAhead           time.Duration // of the network's clock, through Drift
}

func (p *Player) frameTime() time.Duration { return time.Second / time.Duration(p.FrameRate) }

// Stall keeps the player from updating for a while, like a hidden tab.
func (p *Player) Stall(d time.Duration) { p.nextFrame = p.match.Network.Now().Add(d) }

// Reconnect resumes the player's session on a new connection.
func (p *Player) Reconnect() {
	p.match.t.Helper()
	p.Conn, p.Err = p.match.Network.Dial(), nil
	if err := p.Resume(p.Conn); err != nil {
		p.match.t.Fatal(err)
	}
}

// Leave closes the player's client, and takes it out of the match.
func (p *Player) Leave() {
	_ = p.Close() // a test that cares about undelivered messages closes the client itself
	p.match.Players = slices.DeleteFunc(slices.Clone(p.match.Players), func(other *Player) bool { return other == p })
}

// Peer returns the server's side of the player. It is nil until its client has heard that it is admitted, and once the server has seen it leave.
func (p *Player) Peer() *replication.Peer {
	peer, _ := p.match.Server.Peer(p.ID())
	return peer
}

// Replica returns the player's copy of a server's entity, or false if it shows none.
// The entity must still exist. To follow a copy for longer, keep the [ecs.ID] and use Entry.
func (p *Player) Replica(onServer *donburi.Entry) (*donburi.Entry, bool) {
	return p.Entry(ecs.ID(onServer))
}

// frame runs the player's frame that is due.
func (p *Player) frame() {
	m, now := p.match, p.nextFrame
	if !within(p.Drift, -maxDrift, maxDrift) {
		m.t.Fatal(outOfRange("Drift", p.Drift, fmt.Sprintf("from %v to %v, such as 0.001 for a clock that gains 1 ms a second", -maxDrift, maxDrift)))
	}
	p.clockAhead += time.Duration(p.Drift * float64(now.Sub(p.lastFrame)))
	p.lastFrame = now
	p.nextFrame = now.Add(p.frameTime())
	if p.Input != nil && !m.systemsOff {
		p.Input()
	}
	p.Err = p.Update(now.Add(p.clockAhead))
	if p.Draw != nil && !m.systemsOff {
		p.Draw()
	}
}
