package client

import (
	"errors"
	"fmt"
	"log/slog"
	"reflect"
	"time"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/internal/systems/interp"
	"github.com/oyako-net/oyako/replication/internal/clientworld"
	"github.com/oyako-net/oyako/replication/internal/clock"
	"github.com/oyako-net/oyako/replication/internal/control"
	"github.com/oyako-net/oyako/replication/internal/message"
	"github.com/oyako-net/oyako/replication/internal/session"
	"github.com/oyako-net/oyako/replication/transport"
)

// Client keeps a world in step with a server's. It is its instance's [plan.Driver].
type Client struct {
	*clientworld.World
	Session    session.Session
	Instance   *plan.Instance
	Dispatcher message.Dispatcher
	Level      string
	InputDelay clock.InputDelay
	// ManualTicks leaves it to RecordTick to run the client's ticks. It is for a gateway, whose remote client has a clock of its own.
	ManualTicks bool
	// Frame is the times of the last frame.
	Frame interp.Frame

	OnJoin  []func(ecs.PeerID)
	OnLevel []func(name string)
	OnClip  []func(data []byte)

	budget     int
	disabled   Disabled
	timing     timing
	inbox      *message.Inbox
	received   session.Messages // of the datagram being read
	calls      plan.CallQueue   // of OnJoin, OnLevel and OnClip
	unfinished bool             // an Update has begun and not reached its end, so it is running or has panicked

	// Until admission.
	token      string
	bridged    bool // it has adopted a later version's declaration
	early      []earlyMessage
	earlyBytes int

	// The state of the connection.
	err       error // why the session has ended, or is interrupted
	closed    bool  // by the game, which then hears of no more messages
	inProcess bool  // the server is in this process
	resume    control.ResumeRequest
	resuming  bool             // the server has yet to answer on this connection
	replaced  []transport.Conn // by Resume, and not yet closed
}

// Disabled says which techniques are switched off. See replication.Technique.
type Disabled struct{ Prediction, Interpolation, LagCompensation, InputMargin, PredictionOfOthers bool }

// New starts joining a game over a connection, which it takes over unless it fails.
func New(p *plan.Plan, world donburi.World, conn transport.Conn, token string, budget int, log *slog.Logger) (*Client, error) {
	switch {
	case plan.IsNil(world):
		return nil, plan.ErrNilWorld
	case plan.IsNil(conn):
		return nil, plan.ErrNilConn
	case len(token) > control.MaxToken:
		return nil, fmt.Errorf("ClientOptions.Token is %d bytes long; %d is the most", len(token), control.MaxToken)
	}
	inst := plan.NewInstance(p, world)
	c := &Client{Instance: inst, Session: session.Join(p, conn, token), inProcess: session.InProcess(conn), budget: budget, token: token}
	c.resetTiming()
	var err error
	c.World, err = clientworld.New(inst, c.Session.Link)
	if err != nil {
		return nil, err
	}
	inst.TakeWorld()
	c.Env.LogFaults(log)
	c.Dispatcher = message.Dispatcher{Instance: inst, Env: &c.Env, Log: log}
	inst.Driver = c
	return c, nil
}

// resetTiming starts with clocks that know nothing yet, and no messages that wait for them.
func (c *Client) resetTiming() {
	p := c.Instance.Plan
	c.timing = timing{inst: c.Instance, lead: clock.NewLead(p), playout: clock.NewPlayout(p)}
	c.Frame = interp.Frame{}
	c.inbox = message.NewInbox(p)
}

// Rejoin starts the client afresh on another server of its game. Its callbacks and handlers stay.
func (c *Client) Rejoin(conn transport.Conn) {
	if c.ended() {
		_ = conn.Close("")
		return
	}
	_ = c.Session.Conn.Close("")
	c.Session = session.Join(c.Instance.Plan, conn, "")
	c.inProcess = session.InProcess(conn)
	c.Prediction.BeginUpdate()
	c.Restart(c.Session.Link)
	c.Env.LogFaults(c.Dispatcher.Log)
	c.resetTiming()
	c.received, c.calls = session.Messages{}, plan.CallQueue{}
	c.Instance.Self, c.Instance.Pass.Tick, c.Instance.Pace = 0, 0, nil
	c.SetDisabled(c.disabled)
}

// SetDisabled switches some techniques off and all others on.
func (c *Client) SetDisabled(d Disabled) {
	c.disabled = d
	c.Prediction.Disabled = d.Prediction
	c.Prediction.OthersDisabled = d.Prediction || d.PredictionOfOthers
	c.timing.lead.NoLossMargin = d.InputMargin
}

// Entry returns the entity with a network id, if the game may see it at present.
func (c *Client) Entry(id ecs.NetID) (*donburi.Entry, bool) {
	if e, ok := c.Entities.Entry(uint32(id)); ok && ecs.ID(e) == id {
		return ecs.Entry(c.Instance.World, e.Entity())
	}
	return nil, false
}

// Send implements plan.Driver.
func (c *Client) Send(m *plan.Message, to plan.Address, value reflect.Value) error {
	target := uint32(0)
	switch {
	case c.ended():
		return fmt.Errorf("%w: %w", ecs.ErrUnreachable, c.err)
	case to.Type == plan.ToEntity && to.Peer == 0:
		target = to.ID
		if target == 0 {
			return message.Unreachable("the server does not have the entity")
		}
	case to.Type != plan.ToServer:
		return message.Unreachable("a client sends to the server and to entities")
	}
	envelope, err := c.Dispatcher.Encode(c.Instance.AsSent(m), target, value)
	if err != nil || !c.Session.ShouldQueue(m) {
		return err
	}
	if c.Instance.Version != 0 && c.Instance.Self == 0 {
		return c.holdEarly(envelope)
	}
	envelope.Awaited = nil // the server has every entity already
	if _, err := c.Session.Link.Send(envelope.Channel(), envelope.Bytes()); err != nil {
		return ecs.ErrQueueFull
	}
	return nil
}

// Resume carries on over a new connection, as the same player.
func (c *Client) Resume(conn transport.Conn) error {
	if plan.IsNil(conn) {
		return plan.ErrNilConn
	}
	if c.ended() {
		return fmt.Errorf("the session cannot be resumed: %w", c.err)
	}
	if c.Instance.Self == 0 {
		return errors.New("the session cannot be resumed: it has not begun; make a new client")
	}
	// The old connection is left for the server to close: a goodbye on it would end the session.
	if c.Session.Conn != nil {
		c.replaced = append(c.replaced, c.Session.Conn)
	}
	c.Session.Conn, c.Session.Info = conn, conn.Info()
	c.inProcess = session.InProcess(conn)
	c.resuming, c.err = true, nil
	c.resume.Attempt++
	return nil
}

// Resuming reports whether the server has yet to answer on the connection that Resume was given.
func (c *Client) Resuming() bool { return c.resuming }

// ended reports whether the session is over for good.
func (c *Client) ended() bool { return c.err != nil && !errors.Is(c.err, session.ErrInterrupted) }

// Close leaves the game.
func (c *Client) Close() error {
	if c.Session.Conn != nil && !c.resuming {
		c.Session.Flush(c.Instance.Now, time.Second, c.budget, nil)
	}
	c.disconnect("the player has left", session.ErrClosed)
	c.err, c.closed = session.ErrClosed, true
	c.Instance.EnterStage(plan.Closed)
	if n := c.Session.Link.Undelivered() + len(c.early); n > 0 {
		return fmt.Errorf("%w: %d", session.ErrUndelivered, n)
	}
	return nil
}

// disconnect closes the connection with a reason for the server, and keeps an error for the game.
func (c *Client) disconnect(reason string, err error) {
	if !errors.Is(err, session.ErrInterrupted) {
		c.closeReplaced()
	}
	if c.Session.Conn != nil {
		_ = c.Session.Conn.Close(reason)
		c.Session.Conn, c.err = nil, err
	}
}

func (c *Client) closeReplaced() {
	for _, conn := range c.replaced {
		_ = conn.Close("")
	}
	c.replaced = nil
}
