package replication

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/codec"
	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/internal/codec/schema"
	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/replication/internal/clientworld"
	"github.com/oyako-net/oyako/replication/internal/control"
	"github.com/oyako-net/oyako/replication/internal/message"
	"github.com/oyako-net/oyako/replication/transport"
)

// Client keeps a world in step with a server's: predicted where it is the player's, and smoothed elsewhere.
// It belongs, with its world, to the goroutine that calls Update.
type Client struct {
	side
	session
	inst     *plan.Instance
	opts     ClientOptions
	mirror   *clientworld.World
	clerk    message.Dispatcher
	inbox    *message.Inbox
	timing   timing
	disabled Technique

	secret    control.ResumeRequest
	level     string
	resuming  bool  // the server has yet to answer on this connection
	closed    bool  // by the game, which then hears of no more messages
	err       error // why the session has ended, or is interrupted
	arrived   []arrival
	abandoned []transport.Conn // replaced by Resume, and not yet closed

	onJoin  []func(ecs.PeerID)
	onLevel []func(string)
}

// NewClient starts joining a game over a connection, which it takes over unless it fails. It
// removes what an earlier client has left in the world. The options may be nil.
func NewClient(game *ecs.Game, world donburi.World, conn transport.Conn, opts *ClientOptions) (*Client, error) {
	set, err := opts.withDefaults()
	if len(set.Token) > control.MaxToken {
		err = fmt.Errorf("ClientOptions.Token is %d bytes long; %d is the most", len(set.Token), control.MaxToken)
	}
	if err != nil {
		return nil, err
	}
	inst, err := plan.Unwrap(game)(world)
	if err != nil {
		return nil, err
	}
	c := &Client{side: plan.Wrap(inst), inst: inst, opts: set, inbox: message.NewInbox(inst.Plan), timing: newTiming(inst.Plan)}
	c.session = clientSession(inst, conn)
	if c.mirror, err = clientworld.New(inst, c.link); err != nil {
		return nil, err
	}
	c.mirror.Env.OnFault, c.mirror.Uplink.Parcel = logFaults(set.Log), c.sendParcel
	c.clerk, inst.Driver = message.Dispatcher{Instance: inst, Env: &c.mirror.Env}, clientDriver{c.mirror, c}
	control.Send(c.link, &control.Hello{Digest: control.Digest(inst.Description), Token: set.Token})
	return c, nil
}

// Update reads what the server has sent, runs the ticks that are due, sends the
// player's inputs, and leaves in the world what is to be drawn. Call it once a frame.
//
// Once it fails it keeps failing, and the world stays as it was last shown. The error
// matches [ErrNotAdmitted], [ErrInterrupted] or [ErrClosed], or is a [*transport.GoodbyeError].
func (c *Client) Update(now time.Time) error {
	c.inst.Now = c.timing.watch.at(now, c.longestFrame())
	if c.inst.Upkeep(); c.err != nil {
		return c.err
	}
	c.inst.EnterStage(plan.Receiving)
	c.mirror.Begin()
	c.receive()
	if c.timing.running {
		c.advance()
	}
	if c.ended() {
		c.drainMail()
	}
	c.inst.EnterStage(plan.Sending)
	c.send()
	if c.timing.running {
		c.show()
	}
	if c.inst.EnterStage(plan.Idle); c.ended() {
		c.inst.EnterStage(plan.Closed)
	}
	return c.err
}

// longestFrame is how much of a stall the client's clock counts. A server in the
// same process has most likely stalled too, and makes up for only so much.
func (c *Client) longestFrame() time.Duration {
	if c.info.Transport == "pipe" {
		return maxCatchUp + c.inst.Duration(1)
	}
	return maxGuess * time.Second / time.Duration(c.inst.SendRate)
}

// ID returns this player's id, or [ecs.Nobody] until the server has admitted it.
func (c *Client) ID() ecs.PeerID { return ecs.PeerID(c.inst.Self) }

// Tick returns the number of the last tick that has run.
func (c *Client) Tick() int64 { return c.mirror.Predictor.Now() }

// ShownTick returns the moment, in the server's ticks, at which interpolated components are shown.
func (c *Client) ShownTick() float64 { return c.timing.frame.RenderTick }

// World returns the client's world.
func (c *Client) World() donburi.World { return c.inst.World }

// Level returns the name of the server's level.
func (c *Client) Level() string { return c.level }

// Mine returns an entity of this player's that has all the components: of several, the one that has been its own on this client for longest.
// An input belongs to an entity, so a player who has been handed a vehicle has two: name the kind too, as in Mine(truck, keys).
func (c *Client) Mine(components ...donburi.IComponentType) (*donburi.Entry, bool) {
	return c.mirror.Mine(func(e *donburi.Entry) bool {
		return !slices.ContainsFunc(components, func(t donburi.IComponentType) bool { return !e.HasComponent(t) })
	})
}

// Entry returns the entity with a network id, if this client has it.
func (c *Client) Entry(id ecs.NetID) (*donburi.Entry, bool) {
	if e, ok := c.mirror.Entry(uint32(id)); ok && ecs.ID(e) == id {
		return ecs.Entry(c.inst.World, e.Entity())
	}
	return nil, false
}

// Stats describes the client's side of the connection.
func (c *Client) Stats() Stats {
	s, f := c.stats(), c.timing.frame
	s.Corrections, s.ReplayedTicks = c.mirror.Predictor.Counts()
	s.Lead, s.Delay = c.inst.Duration(float64(c.Tick())+f.Fraction-f.ServerTick), c.inst.Duration(f.ServerTick-f.RenderTick)
	return s
}

// Faults lists the fields whose values could not travel as they were.
func (c *Client) Faults() []codec.Fault { return schema.Faults[codec.Fault](&c.mirror.Env) }

// Resume carries on over a new connection, of any transport, as the same player. It
// may be called after Update has reported [ErrInterrupted], or before. If the server's
// grace period is over, a later Update reports [ErrNotAdmitted].
func (c *Client) Resume(conn transport.Conn) error {
	if c.ended() {
		return fmt.Errorf("the session cannot be resumed: %w", c.err)
	}
	if c.inst.Self == 0 {
		return errors.New("the session cannot be resumed: it has not begun; make a new client")
	}
	// The old connection is left for the server to close: a goodbye on it would end the session.
	if c.conn != nil {
		c.abandoned = append(c.abandoned, c.conn)
	}
	c.conn, c.info, c.resuming, c.err = conn, conn.Info(), true, nil
	c.secret.Attempt++
	return nil
}

func (c *Client) ended() bool { return c.err != nil && !errors.Is(c.err, ErrInterrupted) }

// Close leaves the game. The error matches [ErrUndelivered] if reliable messages were still on their way.
func (c *Client) Close() error {
	if c.conn != nil && !c.resuming {
		c.flush(c.inst.Now, time.Second, c.opts.Budget, nil)
	}
	c.fail("the player has left", ErrClosed)
	c.err, c.closed = ErrClosed, true
	c.inst.EnterStage(plan.Closed)
	if n := c.link.Undelivered(); n > 0 {
		return fmt.Errorf("%w: %d", ErrUndelivered, n)
	}
	return nil
}

// fail ends the connection.
func (c *Client) fail(goodbye string, err error) {
	if !errors.Is(err, ErrInterrupted) {
		c.closeAbandoned()
	}
	if c.conn != nil {
		_ = c.conn.Close(goodbye)
		c.conn, c.err = nil, err
	}
}

func (c *Client) closeAbandoned() {
	for _, conn := range c.abandoned {
		_ = conn.Close("")
	}
	c.abandoned = nil
}

func (c *Client) sendParcel(record []byte) (arrived func() bool) {
	mark := control.Send(c.link, &control.OversizeWrite{Record: record})
	return func() bool { return c.link.Delivered(control.Channel, mark) }
}
