// Package thin is a client for load tests, so cheap that one core runs thousands.
//
// To a server it is a player like any other: it joins, acknowledges what it is sent,
// keeps its clock ahead and sends an input for every tick. But it has no world. It
// decodes snapshots only until it has found an entity of its own with the input, and
// is deaf from then on: to messages, to a change of level, and to losing that entity.
package thin

import (
	"cmp"
	"fmt"
	"time"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/internal/codec/schema"
	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/internal/systems/predict"
	"github.com/oyako-net/oyako/replication/internal/clock"
	"github.com/oyako-net/oyako/replication/internal/session"
	"github.com/oyako-net/oyako/replication/internal/snapshot"
	"github.com/oyako-net/oyako/replication/internal/uplink"
	"github.com/oyako-net/oyako/replication/transport"
)

// Client is a player whose input is a T. It belongs to one goroutine at a time.
type Client[T any] struct {
	// Input is sent, as it stands, for each tick that an Update runs.
	Input T

	plan     *plan.Plan
	input    *plan.Component
	session  session.Session
	received []session.Received // the messages of the datagram being read
	lead     *clock.Lead
	writer   *uplink.Sender
	receiver *snapshot.Receiver // nil once there is a control
	control  *predict.OwnedComponent
	env      schema.Env

	self         uint32
	newest, tick int64 // the newest snapshot heard of, and the last tick run
	start        time.Time
	now          time.Duration
	err          error
}

// Options adjust a client.
type Options struct {
	// Token is shown to the server's Admit.
	Token string
}

// NewClient starts joining a game over a connection, which it takes over unless it fails. The options may be nil.
func NewClient[T any](game *ecs.Game, input *donburi.ComponentType[T], conn transport.Conn, opts *Options) (*Client[T], error) {
	p, err := plan.Of(game)
	if err != nil {
		return nil, err
	}
	c := &Client[T]{plan: p, input: p.Lookup(input).Component, lead: clock.NewLead(p)}
	if c.input == nil || p.Kinds[0].Specs[c.input.Index].Authority != plan.Input {
		return nil, fmt.Errorf("thin: %s is not an input of game %q; declare it with ecs.Input", input.Name(), p.Name)
	}
	c.session = session.Join(p, conn, cmp.Or(opts, new(Options)).Token)
	c.writer = uplink.NewSender(c.session.Link)
	c.receiver = snapshot.NewReceiver(snapshot.NewShapes(p))
	c.env.ToWire = func(uint64) uint32 { return 0 }
	return c, nil
}

// Update acknowledges what has come, and sends the inputs that are due. Call it
// once a tick. It fails, and keeps failing, once the session has ended.
func (c *Client[T]) Update(now time.Time) error {
	if c.start.IsZero() {
		c.start = now
	}
	c.now = max(c.now, now.Sub(c.start))
	for c.err == nil {
		var data []byte
		if data, c.err = c.session.Conn.Receive(); data == nil {
			break
		}
		c.err = c.read(data)
	}
	if c.err == nil {
		c.advance()
		c.send()
	}
	return c.err
}

// Close leaves the game.
func (c *Client[T]) Close() error { return c.session.Conn.Close("the player has left") }

func (c *Client[T]) advance() {
	if !c.lead.Ready() {
		return
	}
	newest := c.plan.TickOf(c.newest)
	due := min(int64(c.lead.Advance(c.plan.Ticks(c.now), c.session.Link.Loss)), newest+c.plan.MaxPredictionTicks()-1)
	for c.tick = max(c.tick, newest); c.tick < due; {
		if c.tick++; c.control != nil {
			c.control.Spec.FromOwner.Capture(&c.env, schema.ValueOf(&c.Input), c.control.Rows.Put(c.tick))
			c.control.Last, c.control.ChangedAt = c.tick, c.tick
		}
	}
}

func (c *Client[T]) send() {
	interval := time.Second / time.Duration(c.plan.ClientSendRate)
	if c.now-c.session.FlushedAt < interval-c.plan.Duration(0.5) {
		return
	}
	c.session.Flush(c.now, interval, session.DefaultBudget, func() { c.writer.Send(c.tick, c.lead.Window(c.plan.Ticks(interval))) })
}
