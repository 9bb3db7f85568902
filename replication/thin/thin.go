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
	"math"
	"time"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/internal/codec/schema"
	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/internal/systems/predict"
	"github.com/oyako-net/oyako/replication/internal/clock"
	"github.com/oyako-net/oyako/replication/internal/control"
	"github.com/oyako-net/oyako/replication/internal/link"
	"github.com/oyako-net/oyako/replication/internal/message"
	"github.com/oyako-net/oyako/replication/internal/snapshot"
	"github.com/oyako-net/oyako/replication/internal/uplink"
	"github.com/oyako-net/oyako/replication/transport"
)

const (
	budget    = 256 << 10 // bytes a second
	maxNotice = 4 << 20   // bytes, beyond those of a record
)

// Client is a player whose input is a T. It belongs to one goroutine at a time.
type Client[T any] struct {
	// Input is sent, as it stands, for each tick that an Update runs.
	Input T

	plan     *plan.Plan
	input    *plan.Component
	conn     transport.Conn
	link     *link.Link
	lead     *clock.Lead
	writer   *uplink.Sender
	receiver *snapshot.Receiver // nil once there is a control
	control  *predict.OwnedComponent
	env      schema.Env

	self         uint32
	newest, tick int64 // the newest snapshot heard of, and the last tick run
	start        time.Time
	now, sentAt  time.Duration
	err          error
}

// Options adjust a client.
type Options struct {
	// Token is shown to the server's Admit.
	Token string
}

// NewClient starts joining a game over a connection, which it takes over unless it fails. The options may be nil.
func NewClient[T any](game *ecs.Game, input *donburi.ComponentType[T], conn transport.Conn, opts *Options) (*Client[T], error) {
	inst, err := plan.Unwrap(game)(ecs.NewWorld())
	if err != nil {
		return nil, err
	}
	c := &Client[T]{plan: inst.Plan, input: inst.Lookup(input).Component, conn: conn, lead: clock.NewLead(inst.Plan), sentAt: -time.Hour}
	if c.input == nil || inst.Kinds[0].Specs[c.input.Index].Authority != plan.Input {
		return nil, fmt.Errorf("thin: %s is not an input of game %q; declare it with ecs.Input", input.Name(), inst.Name)
	}
	paced := link.Channel{Delivery: link.Ordered, Internal: true, MaxIn: snapshot.MaxRecord(inst.Plan) + maxNotice}
	channels := []link.Channel{control.Channel: paced, snapshot.Channel: paced}
	c.link = link.New(append(channels, message.Channels(inst.Plan)...), link.FirstSequence)
	c.writer, c.receiver = uplink.NewSender(c.link), snapshot.NewReceiver(snapshot.NewShapes(inst.Plan))
	c.writer.Parcel = func(record []byte) func() bool {
		mark := control.Send(c.link, &control.OversizeWrite{Record: record})
		return func() bool { return c.link.Delivered(control.Channel, mark) }
	}
	c.env.ToWire = func(uint64) uint32 { return 0 }
	control.Send(c.link, &control.Hello{Digest: control.Digest(inst.Description), Token: cmp.Or(opts, new(Options)).Token})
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
		if data, c.err = c.conn.Receive(); data == nil {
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
func (c *Client[T]) Close() error { return c.conn.Close("the player has left") }

func (c *Client[T]) advance() {
	if !c.lead.Ready() {
		return
	}
	newest := c.plan.TickOf(c.newest)
	due := min(int64(c.lead.Advance(c.plan.Ticks(c.now), c.link.Loss)), newest+c.plan.MaxPredictionTicks()-1)
	for c.tick = max(c.tick, newest); c.tick < due; {
		if c.tick++; c.control != nil {
			c.control.Spec.FromOwner.Capture(&c.env, schema.ValueOf(&c.Input), c.control.Rows.Put(c.tick))
			c.control.Last, c.control.ChangedAt = c.tick, c.tick
		}
	}
}

func (c *Client[T]) send() {
	interval := time.Second / time.Duration(c.plan.ClientSendRate)
	if c.now-c.sentAt < interval-c.plan.Duration(0.5) {
		return
	}
	c.sentAt = c.now
	c.link.BeginFlush(c.conn, c.now, interval, budget)
	c.writer.Send(c.tick, int(math.Ceil(c.lead.Margin()+2*c.plan.Ticks(interval))))
	c.link.EndFlush()
}
