// Package clientworld is a client's side of a world: it turns what snapshots say into
// entities and values, and hands each to prediction or display.
package clientworld

import (
	"errors"
	"slices"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/codec/delta"
	"github.com/oyako-net/oyako/internal/codec/schema"
	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/internal/systems/deadreckon"
	"github.com/oyako-net/oyako/internal/systems/interp"
	"github.com/oyako-net/oyako/internal/systems/predict"
	"github.com/oyako-net/oyako/replication/internal/link"
	"github.com/oyako-net/oyako/replication/internal/snapshot"
	"github.com/oyako-net/oyako/replication/internal/uplink"
)

// ErrServersWorld is for a client on a world that a server replicates.
var ErrServersWorld = errors.New("this world is a server's; give the client one of its own")

// World is the replicated entities of a client's world.
type World struct {
	Events
	Env       schema.Env
	Shapes    *snapshot.Shapes
	Receiver  *snapshot.Receiver
	Stage     *interp.Interpolator
	Predictor *predict.Predictor
	Uplink    *uplink.Sender
	// Unpredicted shows the server's newest values in place of predictions.
	Unpredicted bool

	site  *plan.Instance
	link  *link.Link
	slots []slot // by index

	arriving, leaving []*replica // those that wait for the shown time to reach their spawn or despawn
	own, referring    []*replica
	reckoning         []*replica
	subjects          []*replica // see predicted
	reshaped          bool       // an entity has come or gone since references were last resolved
	missed            bool       // a reference has just failed to resolve

	spawns
	guard
	overruled bool // a value that this client writes has been replaced

	backlog backlog
	scratch delta.Row
}

// slot is an index.
type slot struct {
	replica *replica
	core    *core  // of the last replica here that was plain
	seen    lives  // the ids that have been in the world, or are on their way there
	dead    uint32 // an id whose records are to be ignored
	heard   int64  // no older than the newest snapshot that has brought a header or a removal
}

// replica is a client's copy of one entity.
type replica struct {
	*core
	snapshot.Header           // zero while it is provisional
	row, initial    delta.Row // the newest; anchors are run forward to tick

	mirror *World
	entity donburi.Entity // of entry
	meta   *plan.Meta

	subject *predict.PredictedEntity
	writes  []*write
	anchors delta.Row
	shadows []*deadreckon.DeadReckoner

	appearAt, vanishAt float64
	isLeaving, gone    bool
	removing           bool  // by the mirror itself
	lingers            bool  // it waits for vanishAt even if it is not interpolated
	announced          bool  // OnSpawn has heard of it
	inHand             bool  // a system has had it in this tick
	unresolved         bool  // a reference in a value that is set only once did not resolve
	warped             bool  // it has teleported since the last correction
	touchedAt          int64 // the last tick in which the player interacted with it
	alias              uint32
	changes            []int                             // components that OnChange has yet to hear of
	claimed            map[*plan.ComponentSpec]delta.Row // what a ClientSpawned one was announced with
}

// live returns the entry as the game is to have it. Looking up a former entity of its slot makes it pass for that.
func (r *replica) live() *donburi.Entry { return r.entry.World.Entry(r.entity) }

// enter gives the replica an entity of the world, and keeps the handlers that the world's OnCreate has set.
func (r *replica) enter(e *donburi.Entry) {
	if early := plan.MetaOf(e); early != nil && early.Instance == nil && early.Handlers != nil {
		r.meta.Handlers = early.Handlers
	}
	r.entry, r.entity = e, e.Entity()
	donburi.Add(e, plan.MetaType, r.meta)
}

// New returns an empty mirror. It removes what an earlier client has left in the world.
func New(site *plan.Instance, l *link.Link) (*World, error) {
	m := new(World)
	m.start(site, l)
	m.OnChange = make([][]func(*donburi.Entry), len(site.Components))

	var leftovers []donburi.Entity
	for _, a := range site.World.Archetypes() {
		if a.Count() == 0 || !slices.Contains(a.ComponentTypes(), donburi.IComponentType(plan.MetaType)) {
			continue
		}
		if old := plan.MetaType.Get(site.World.Entry(a.Entities()[0])).Instance; old != nil && old.IsServer {
			return nil, ErrServersWorld
		}
		if c := site.Lookup(a.ComponentTypes()[0]).Component; c == nil || !c.Resource {
			leftovers = append(leftovers, a.Entities()...)
		}
	}
	for _, e := range leftovers {
		site.World.Remove(e)
	}
	site.World.OnRemove(removed)
	return m, nil
}

func (m *World) start(site *plan.Instance, l *link.Link) {
	*m = World{Events: m.Events, site: site, link: l, Shapes: snapshot.NewShapes(site.Plan), Uplink: uplink.NewSender(l)}
	m.Receiver, m.Stage = snapshot.NewReceiver(m.Shapes), interp.New(site, &m.Env)
	m.Predictor = predict.New(site, &m.Env, m.step)
	m.Env.ToWire, m.Env.FromWire = m.toWire, m.fromWire
	m.keyed, m.aliases, m.dismissed = map[uint32]*replica{}, map[uint32]*replica{}, map[uint32]int64{}
}

// Restart removes every entity, and forgets all but the game's callbacks.
func (m *World) Restart(l *link.Link) {
	m.Reset(0)
	m.start(m.site, l)
}

func (m *World) slot(id uint32) *slot {
	index := int(plan.Index(id))
	if missing := index + 1 - len(m.slots); missing > 0 {
		m.slots = append(m.slots, make([]slot, missing)...)
	}
	return &m.slots[index]
}

// find returns the replica with an id or alias, or nil.
func (m *World) find(id uint32) *replica {
	index := int(plan.Index(id))
	switch {
	case id == uint32(index):
		return m.aliases[id]
	case index < len(m.slots) && m.slots[index].replica != nil && m.slots[index].replica.ID == id:
		return m.slots[index].replica
	}
	for _, r := range m.leaving {
		if r.ID == id && !r.gone {
			return r
		}
	}
	return nil
}

// Entry returns the entity with an id, if it is in the world.
func (m *World) Entry(id uint32) (*donburi.Entry, bool) {
	if r := m.find(id); r != nil && r.entry != nil {
		return r.live(), true
	}
	return nil, false
}

// Mine returns the first of this client's entities that matches.
func (m *World) Mine(matches func(*donburi.Entry) bool) (*donburi.Entry, bool) {
	m.own = slices.DeleteFunc(m.own, func(r *replica) bool { return r.gone || !r.meta.Mine() })
	for _, r := range m.own {
		if r.entry != nil && !r.meta.PendingDespawn && matches(r.live()) {
			return r.entry, true
		}
	}
	return nil, false
}

// enlist adds a replica to a list, and drops those that have gone whenever the list is full.
func enlist(list []*replica, r *replica) []*replica {
	if len(list) == cap(list) {
		list = slices.DeleteFunc(list, func(r *replica) bool { return r.gone })
	}
	return append(list, r)
}

func (m *World) replicaOf(e *donburi.Entry) *replica {
	if meta := plan.MetaOf(e); meta != nil && meta.Instance == m.site {
		return meta.State.(*replica)
	}
	return nil
}

// Reset removes every entity, for a level that starts at a snapshot.
func (m *World) Reset(floor int64) {
	all := slices.Concat(m.leaving, m.provisional)
	for _, s := range m.slots {
		if s.replica != nil {
			all = append(all, s.replica)
		}
	}
	m.Announce()
	for _, r := range all {
		m.vanish(r)
	}
	m.slots = nil
	m.Receiver.Reset(floor)
}
