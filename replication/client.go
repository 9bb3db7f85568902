package replication

import (
	"fmt"
	"slices"
	"time"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/codec"
	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/internal/codec/schema"
	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/replication/internal/client"
	"github.com/oyako-net/oyako/replication/internal/clientworld"
	"github.com/oyako-net/oyako/replication/transport"
)

// Client keeps a world in step with a server's: predicted where it is the player's, and smoothed elsewhere.
// It belongs, with its world, to the goroutine that calls Update.
type Client struct {
	_    [0]func() // not comparable, so that it may gain any field
	side           // makes it an ecs.Side
	privateClient
	inner *client.Client
}

// privateClient is embedded so that the inspector and playback can reach inner, with plan.Unwrap, and no method need be exported.
type privateClient = plan.Private[*client.Client]

// NewClient starts joining a game over a connection, which it takes over unless it fails. It
// removes what an earlier client has left in the world. The options may be nil.
func NewClient(game *ecs.Game, world donburi.World, conn transport.Conn, opts *ClientOptions) (*Client, error) {
	options, err := opts.withDefaults()
	if err != nil {
		return nil, err
	}
	p, err := plan.Of(game)
	if err != nil {
		return nil, err
	}
	c, err := client.New(p, world, conn, options.Token, options.Budget, options.Log)
	if err != nil {
		return nil, err
	}
	c.InputDelay.Min, c.InputDelay.Max = options.InputDelay.bounds()
	return &Client{side: c.Instance.Ref(), privateClient: plan.Wrap(c), inner: c}, nil
}

// Update reads what the server has sent, runs the ticks that are due, sends the
// player's inputs, and leaves in the world what is to be drawn. Call it once a frame.
//
// Once it fails it keeps failing, and the world stays as it was last shown. The error
// matches [ErrNotAdmitted], [ErrInterrupted] or [ErrClosed], or is a [*transport.GoodbyeError].
// It also fails if it is called from a system or callback, or if another client or server has been started on the world.
//
// If the game's code panics and the caller recovers, the next Update does what was left.
func (c *Client) Update(now time.Time) error { return c.inner.Update(now) }

// ID returns this player's id, or [ecs.Nobody] until the server has admitted it.
func (c *Client) ID() ecs.PeerID { return ecs.PeerID(c.inner.Instance.Self) }

// Tick returns the number of the last tick that has run.
func (c *Client) Tick() int64 { return c.inner.Instance.Pace.NumberOf(c.inner.Predictor.Now()) }

// ShownTick returns the moment, in the server's ticks, at which interpolated components are shown.
func (c *Client) ShownTick() float64 { return c.inner.Instance.Pace.MomentOf(c.inner.Frame.RenderTick) }

// World returns the client's world.
func (c *Client) World() donburi.World { return c.inner.Instance.World }

// Level returns the name of the server's level.
func (c *Client) Level() string { return c.inner.Level }

// Mine returns an entity of this player's that has all the components: of several, the one that has been its own on this client for longest.
// An input belongs to an entity, so a player who has been handed a vehicle has two: name the kind too, as in Mine(truck, keys).
func (c *Client) Mine(components ...donburi.IComponentType) (*donburi.Entry, bool) {
	return c.inner.Entities.Mine(func(e *donburi.Entry) bool {
		return !slices.ContainsFunc(components, func(t donburi.IComponentType) bool { return !e.HasComponent(t) })
	})
}

// Entry returns the entity with a network id, if this client has it.
func (c *Client) Entry(id ecs.NetID) (*donburi.Entry, bool) { return c.inner.Entry(id) }

// OnJoin adds a callback for when the server has admitted this player.
func (c *Client) OnJoin(f func(ecs.PeerID)) {
	mustBeFunction("OnJoin", f)
	c.inner.OnJoin = append(c.inner.OnJoin, f)
}

// OnLevel adds a callback for each change of level, and for the level at joining if it has a name.
// The old level's entities have gone by then, and none of the new one's has come.
func (c *Client) OnLevel(f func(name string)) {
	mustBeFunction("OnLevel", f)
	c.inner.OnLevel = append(c.inner.OnLevel, f)
}

// OnSpawn adds a callback for each replicated entity that has entered the world, with its first values.
func (c *Client) OnSpawn(f func(*donburi.Entry)) {
	mustBeFunction("OnSpawn", f)
	c.inner.Events.OnSpawn = append(c.inner.Events.OnSpawn, f)
}

// Departure is a replicated entity that is about to leave a client's world.
type Departure struct {
	// Entry still has all its components.
	Entry *donburi.Entry
	// Reason tells a death, which a game may show, from an entity that only goes out of sight.
	Reason DepartureReason
}

// DepartureReason is why an entity leaves a client's world. The end of a session is none: the world then stays as it is.
type DepartureReason uint8

const (
	// Despawned says that the server has despawned the entity while it was in view, or that this client has despawned one that it spawned.
	Despawned = DepartureReason(clientworld.Despawned)
	// LeftView says that the entity has left this player's view, and lives on.
	LeftView = DepartureReason(clientworld.LeftView)
	// LevelChanged says that the level has ended, or that a playback has jumped. An entity that is kept comes back.
	LevelChanged = DepartureReason(clientworld.LevelChanged)
	// Unconfirmed says that this client spawned the entity, and the server has refused it or has not spawned it too.
	Unconfirmed = DepartureReason(clientworld.Unconfirmed)
)

// String returns the name of the reason's constant.
func (r DepartureReason) String() string {
	if names := [...]string{Despawned: "Despawned", LeftView: "LeftView", LevelChanged: "LevelChanged", Unconfirmed: "Unconfirmed"}; int(r) < len(names) {
		return names[r]
	}
	return fmt.Sprintf("DepartureReason(%d)", uint8(r))
}

// OnDespawn adds a callback for each replicated entity that is about to leave the world.
func (c *Client) OnDespawn(f func(Departure)) {
	mustBeFunction("OnDespawn", f)
	c.inner.Events.OnDespawn = append(c.inner.Events.OnDespawn, func(e *donburi.Entry, reason clientworld.Reason) {
		f(Departure{Entry: e, Reason: DepartureReason(reason)})
	})
}

// OnChange adds a callback for when the server changes, adds or removes a component
// of an entity in the world. It runs as the change arrives, with the newest value in
// place, and once for all changes that one Update reads. It panics if the component is not the game's.
func (c *Client) OnChange(component donburi.IComponentType, f func(*donburi.Entry)) {
	mustBeFunction("OnChange", f)
	plan.MustBeComponents("OnChange", []donburi.IComponentType{component})
	declared := c.inner.Instance.Lookup(component).Component
	if declared == nil {
		panic(fmt.Sprintf("replication: %s is not a replicated component of game %q; register it", component.Name(), c.inner.Instance.Name))
	}
	c.inner.OnChange(declared, f)
}

// Stats describes the client's side of the connection.
func (c *Client) Stats() Stats {
	inst, frame := c.inner.Instance, c.inner.Frame
	s := statsOf(&c.inner.Session)
	s.Corrections, s.ReplayedTicks = c.inner.Predictor.Counts()
	s.DroppedInputs = c.inner.Uplink.DroppedInputs
	now := float64(c.inner.Predictor.Now())
	between := func(from, to float64) time.Duration {
		return inst.Duration(inst.Pace.TimeOf(to) - inst.Pace.TimeOf(from))
	}
	s.InputDelay = between(now, max(float64(c.inner.Predictor.InputTick()), now))
	s.Lead = between(frame.ServerTick, now+frame.Fraction)
	s.Delay = between(frame.RenderTick-c.inner.MeanExtraDelay(), frame.ServerTick)
	return s
}

// Faults lists the fields whose values could not travel as they were.
func (c *Client) Faults() []codec.Fault { return schema.Faults[codec.Fault](&c.inner.Env) }

// Resume carries on over a new connection, of any transport, as the same player. It
// may be called after Update has reported [ErrInterrupted], or before. If the server's
// grace period is over, a later Update reports [ErrNotAdmitted].
func (c *Client) Resume(conn transport.Conn) error { return c.inner.Resume(conn) }

// Close leaves the game. The error matches [ErrUndelivered] if reliable messages were still on their way.
func (c *Client) Close() error { return c.inner.Close() }

// SetInputDelay replaces [ClientOptions.InputDelay]. The change is gradual, and loses no press.
func (c *Client) SetInputDelay(d InputDelay) error {
	if err := d.check(); err != nil {
		return err
	}
	c.inner.InputDelay.Min, c.inner.InputDelay.Max = d.bounds()
	return nil
}

// Technique is a set of ways in which a client hides the network.
type Technique uint32

const (
	// Prediction shows the player's own entities ahead of the server.
	Prediction Technique = 1 << iota
	// Interpolation shows others between snapshots.
	Interpolation
	// LagCompensation tells the server what the player was looking at.
	LagCompensation
	// InputMargin sends each input early and more than once.
	InputMargin
	// PredictionOfOthers predicts the ecs.PredictedByAll components of entities that the player does not own.
	// Without it they are interpolated, or with systems.Interactive predicted after a touch.
	PredictionOfOthers
)

// SetDisabled switches some techniques off and all others on, to show or measure what each is worth.
func (c *Client) SetDisabled(t Technique) {
	c.inner.SetDisabled(client.Disabled{
		Prediction: t&Prediction != 0, Interpolation: t&Interpolation != 0,
		LagCompensation: t&LagCompensation != 0, InputMargin: t&InputMargin != 0, PredictionOfOthers: t&PredictionOfOthers != 0,
	})
}
