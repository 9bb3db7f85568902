package clientworld

import (
	"slices"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/codec/delta"
	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/internal/systems/deadreckon"
	"github.com/oyako-net/oyako/internal/systems/interp"
	"github.com/oyako-net/oyako/internal/systems/predict"
	"github.com/oyako-net/oyako/replication/internal/snapshot"
)

// replica is a client's copy of one entity. It exists from the first record of the entity, which may be before
// that is in the donburi world, or from its spawn by this client.
type replica struct {
	*hotState
	snapshot.EntityHeader           // zero while it is provisional
	row, initial          delta.Row // the newest that the server has sent, with anchors run forward to tick

	world  *World
	entity donburi.Entity // the entry's own; see liveEntry
	meta   *plan.Meta

	// Prediction.
	predicted    *predict.PredictedEntity // nil unless it is predicted
	writes       []*ownerWrite
	own          *interp.OwnHistory // if this client owns it, and it is lag-compensated
	interactedAt int64              // the last tick in which the player interacted with it
	accessed     bool               // a system has had it in this tick
	teleported   bool               // by the server, since the last Reconcile

	// Dead reckoning.
	anchors   delta.Row                  // row as it was sent
	reckoners []*deadreckon.DeadReckoner // by member of the shape

	// Lifetime.
	membership
	spawnAt, despawnAt float64 // render ticks
	leaving            bool    // the server has removed it, and it waits for despawnAt
	reason             Reason  // why it is leaving or despawning
	despawning         bool    // it is in Lifetimes.despawning
	shortLived         bool    // it waits for despawnAt even if it is not interpolated
	removing           bool    // this package is removing its entry, and not the game
	gone               bool    // for good; lists drop it when they next meet it

	// Callbacks.
	announced    bool  // OnSpawn has been called
	despawnCalls int   // how many OnDespawn callbacks have been called
	changes      []int // the components for which OnChange is yet to be called

	// If this client has spawned it.
	alias       uint32                            // stands for its id in references until it has one
	spawnValues map[*plan.ComponentSpec]delta.Row // those that the server was first sent

	// References.
	kept              []*keptValue // its components with references that this client writes or simulates, each made on first use
	justArrived       bool         // it has entered the world since references were last resolved
	despawnedOnServer bool         // the server has despawned it, so references need not wait for its return
}

// hotState is all of a replica that a run of records needs. It is allocated apart, so that many lie close together.
type hotState struct {
	entry     *donburi.Entry       // nil until it is in the world, and once it has left
	archetype int                  // of entry when its components were last synchronized, or -1
	runShape  *snapshot.Shape      // its shape if a record needs only to be applied and shown; else nil
	tick      int64                // that the replica's row is from
	interp    *interp.EntityInterp // nil if nothing of it is smoothed
	lanes     *delta.Vector        // those of row, padded; they lie in inline if they fit
	inline    delta.Vector
}

// liveEntry returns the entry as the game is to have it. Donburi reuses entries, and looking up
// a former entity of the same place makes the entry pass for that one, so it is looked up again.
func (r *replica) liveEntry() *donburi.Entry { return r.entry.World.Entry(r.entity) }

// setEntry gives the replica an entity of the world, and keeps the handlers that the world's OnCreate has set.
func (r *replica) setEntry(e *donburi.Entry) {
	if early := plan.MetaOf(e); early != nil && early.Instance == nil && early.Handlers != nil {
		r.meta.Handlers = early.Handlers
	}
	r.entry, r.entity = e, e.Entity()
	donburi.Add(e, plan.MetaType, r.meta)
}

// setRow replaces row with a padded copy of another. A short one lies in the hot state, which saves a cache miss.
func (r *replica) setRow(row delta.Row, shape *snapshot.Shape) {
	lanes := r.inline[:]
	clear(lanes)
	if shape.Format.Vectors() > 1 {
		lanes = make([]uint32, shape.Format.Stride())
	}
	r.lanes = delta.VectorAt(lanes)
	r.row = delta.Row{Lanes: append(lanes[:0], row.Lanes...), Blobs: slices.Clone(row.Blobs)}
}

// reveal gives back its components to an entity that is hidden because its despawn has been predicted.
func (r *replica) reveal() {
	if r.predicted != nil {
		r.predicted.Reveal()
	}
}

func (r *replica) isResource() bool {
	return r.Shape != nil && len(r.Shape.Members) == 1 && r.Shape.Members[0].Resource
}

// isClientSpawned reports whether this client has spawned the entity by its own decision, and still owns it.
func (r *replica) isClientSpawned() bool {
	return plan.IsClientSpawnKey(r.meta.SpawnKey) && r.meta.Mine()
}
