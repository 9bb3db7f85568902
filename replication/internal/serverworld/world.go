package serverworld

import (
	"log/slog"
	"slices"
	"time"
	"weak"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/codec/delta"
	"github.com/oyako-net/oyako/internal/codec/schema"
	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/internal/systems/attach"
	"github.com/oyako-net/oyako/internal/systems/deadreckon"
	"github.com/oyako-net/oyako/internal/systems/hierarchy"
	"github.com/oyako-net/oyako/internal/systems/interest"
	"github.com/oyako-net/oyako/internal/systems/interp"
	"github.com/oyako-net/oyako/replication/internal/message"
	"github.com/oyako-net/oyako/replication/internal/snapshot"
	"github.com/oyako-net/oyako/replication/transport"
)

// World is the replication state of a server's donburi world. It belongs to the server's goroutine.
type World struct {
	Env         schema.Env
	Store       *snapshot.Store
	Attachments *attach.Solver
	Hierarchy   *hierarchy.Hierarchy
	Interest    *interest.Index
	Dispatcher  message.Dispatcher

	Clients     []*Client        // the admitted players, in order of id
	LastPeerID  uint32           // the highest id given to a player so far
	Admitting   transport.Conn   // the connection that ServerOptions.Admit is being asked about, or nil
	ReadingFrom *snapshot.Sender // of the client whose data is being decoded, or nil; it may refer only to what it has been sent
	Subscribers []*Subscriber
	Playback    *Playback     // nil unless the server shows a recording or another server's game
	HasViewRule bool          // the game has called SetView
	StartTick   int64         // the tick before its first, which is 0 unless a save has been loaded
	Grace       time.Duration // ServerOptions.Grace
	Closed      bool          // the server has been closed, and leaves the donburi world alone

	inst       *plan.Instance
	log        *slog.Logger
	clients    map[uint32]*Client // Clients, by id
	shapes     *snapshot.Shapes
	sampler    *interp.Sampler
	entities   []*entityState   // by index
	archetypes []*archetypeInfo // by donburi's archetype index; filled on demand
	teleported []*entityState   // since the last snapshot
	withOwn    []*entityState   // those that have an OwnHistory, and some that have gone
	shortLived []donburi.Entity // despawned, and to be removed once they have been captured
	orphans    []uint32         // the indices of those whose owner was not a client at the last snapshot
	capturing  bool             // Capture is iterating over the archetypes, so no entity may be adopted
	loggedFull bool             // the error about too many entities has been logged
	removedIDs idFilter         // of the entities that have been removed since references were last cleared
	mayDangle  bool             // some reference may point to an entity that was removed before those
	lastTick   int64            // of the last finished snapshot

	keyed     keyedPlayers
	removals  removalWatch
	dormancy  dormancy
	referrers referrers
	dangling  []*entityState // dormant entities that refer to a removed one, and some that have gone or woken since

	// Scratch space.
	chunkRows              delta.Row       // the padded lanes of a chunk of rows, and the blobs of one
	chunkShape             *snapshot.Shape // what chunkRows is laid out for
	scratchRow, initialRow delta.Row
	targets                []donburi.Entity
	inputScratch           plan.Values
	dormantChunk           chunkMemory
	pointers               [chunkSize]*schema.Value
}

// entityState is what the server keeps for the entity at one index.
type entityState struct {
	id     uint32 // 0 while the index is free
	entity donburi.Entity
	// entry is only for reaching components, never for Valid or Entity: donburi has one Entry
	// for each slot, and overwrites its entity when a removed entity of that slot is looked up.
	entry      *donburi.Entry
	meta       *plan.Meta
	spawnTick  int64
	lastEpoch  uint32 // of any uplink stream at this index; it outlives the entity
	owner      uint32 // as of the last completeRow
	teleported bool   // it is in World.teleported

	// While it is dormant.
	due            bool  // it is in dormancy.due
	readsSinceMark int64 // counts the snapshots for which it has been due
	targets        []target

	// The snapshots after dormantReadAt and before skippedUntil have not read it. Both are values of Store.SnapshotCount.
	dormantReadAt, skippedUntil int64

	additions []addition                 // of its inputs and initial-row components
	reckoners []*deadreckon.DeadReckoner // one for each simulated component
	rewind    *interp.RewindHistory      // if it is lag-compensated
	rewound   rewindSample               // the newest in rewind
	own       *interp.OwnHistory         // if it is lag-compensated and predicted, and has had an owner
	full      *snapshot.FullEntity       // as last captured, if its kind is reliable
}

// New returns a world that has taken no snapshot. Workers is how many goroutines may select its clients' views at once.
func New(inst *plan.Instance, workers int, log *slog.Logger) *World {
	w := &World{inst: inst, log: log, clients: map[uint32]*Client{}, shapes: snapshot.NewShapes(inst.Plan), mayDangle: true, referrers: referrers{}}
	w.Store = snapshot.NewStore(w.shapes)
	w.sampler = interp.NewSampler(inst, &w.Env)
	w.Attachments = attach.NewSolver(inst)
	w.Hierarchy = hierarchy.New(inst)
	w.Interest = interest.NewIndex(inst, w.Hierarchy, workers)
	w.Dispatcher = message.Dispatcher{Instance: inst, Env: &w.Env, Log: log}
	w.Env.LogFaults(log)
	w.Store.Initial, w.Store.OnDespawn = w.captureInitial, w.onDespawn
	w.Env.ToWire, w.Env.FromWire = w.toWire, w.fromWire
	w.completeKinds()
	weakWorld := weak.Make(w) // a donburi world never releases a callback, and may outlive its server
	inst.World.OnRemove(func(_ donburi.World, e donburi.Entity) {
		if w := weakWorld.Value(); w != nil && !w.Closed {
			w.onRemove(e)
		}
	})
	return w
}

// onRemove is called just before an entity leaves the donburi world.
func (w *World) onRemove(e donburi.Entity) {
	w.noteDeadTarget(e)
	if w.dormancy.count == 0 || !w.inst.World.Valid(e) { // an earlier callback may have removed it
		return
	}
	if state, ok := w.dormantState(w.inst.World.Entry(e)); ok {
		state.meta.MarkChanged()
	}
}

// Entry returns the live entity with an id.
func (w *World) Entry(id uint32) (*donburi.Entry, bool) {
	i := int(plan.Index(id))
	if id == 0 || i >= len(w.entities) || w.entities[i].id != id || !w.inst.World.Valid(w.entities[i].entity) {
		return nil, false
	}
	return w.inst.World.Entry(w.entities[i].entity), true
}

// Filtered reports whether anything may hide an entity from a player.
func (w *World) Filtered() bool { return w.HasViewRule || w.inst.HasInterestRules }

// Each visits the live entities in order of index.
func (w *World) Each(do func(*donburi.Entry, *plan.Meta)) {
	for i := 0; i < len(w.entities); i++ {
		if e := w.entities[i]; e.id != 0 && w.inst.World.Valid(e.entity) {
			do(w.inst.World.Entry(e.entity), e.meta)
		}
	}
}

// stateOf returns the state of a registered entity. The Meta may be nil.
func stateOf(m *plan.Meta) (*entityState, bool) {
	if m == nil || m.ID == 0 {
		return nil, false
	}
	e, ok := m.State.(*entityState)
	return e, ok
}

// RemoveShortLived removes the entities that were despawned before their first snapshot. Call it once that snapshot has been sent.
func (w *World) RemoveShortLived() {
	sent := len(w.shortLived) // the world's OnRemove may add more
	for _, e := range w.shortLived[:sent] {
		w.inst.World.Remove(e)
	}
	w.shortLived = slices.Delete(w.shortLived, 0, sent)
}

// register gives an entity an id and its state. If no id is free, m.ID stays 0, and Capture tries again.
func (w *World) register(e *donburi.Entry, m *plan.Meta) {
	m.Instance = w.inst
	m.ID = w.Store.Allocate(m.SpawnKey)
	if m.ID == 0 {
		if !w.loggedFull {
			w.log.Error("too many entities; further ones are not replicated until some go", "limit", snapshot.MaxEntities)
		}
		w.loggedFull = true
		return
	}
	index := int(plan.Index(m.ID))
	for len(w.entities) <= index {
		w.entities = append(w.entities, new(entityState))
	}
	state := w.entities[index]
	*state = entityState{id: m.ID, entity: e.Entity(), entry: e, meta: m, spawnTick: w.inst.Pass.Tick, lastEpoch: state.lastEpoch}
	m.State = state
	m.SetOwner(m.Owner) // it may have had one before it had an instance
	if m.Dormancy == plan.AsKind && m.Kind.Dormant {
		m.Dormancy = plan.WantsDormant
	}
	w.markReferrers(state.entity)
}

// onDespawn frees the state of an entity that the newest snapshot no longer has.
func (w *World) onDespawn(index uint32) {
	e := w.entities[index]
	if e.full != nil {
		w.sendShortLived(e.full, w.inst.Pass.Tick-e.spawnTick)
	}
	w.Interest.Remove(index)
	w.markReferrers(e.entity)
	e.meta.ID = 0
	*e = entityState{lastEpoch: e.lastEpoch}
}
