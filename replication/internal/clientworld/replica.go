package clientworld

import (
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
	snapshot.EntityHeader           // zero while it is provisional
	row, initial          delta.Row // the newest that the server has sent, with anchors run forward to tick; see syncRow
	tick                  int64     // that row is from

	world     *World
	entry     *donburi.Entry // nil until it is in the world, and once it has left
	archetype int            // of entry when its components were last synchronized, or -1
	entity    donburi.Entity // the entry's own; see liveEntry
	meta      *plan.Meta

	// Display.
	interp      *interp.EntityInterp // nil if nothing of it is smoothed, or it is in the columns
	slot        int                  // where the receiver's history has its rows, or noSlot
	inColumns   bool
	isCandidate bool       // it is in columns.candidates
	tagChange   *tagChange // nil unless it is in the columns, and shown with older tags
	joinTick    int64      // until then it is shown from rows that the columns lack, or without one that they have

	// Prediction.
	predicted       *predict.PredictedEntity // nil unless it is predicted
	writes          []*ownerWrite
	own             *interp.OwnHistory // if this client owns it, and it is lag-compensated
	interactedAt    int64              // the last tick in which the player interacted with it
	isOther         bool               // it is in others.replicas
	squaredDistance float64            // from the player, when those were last sorted
	accessed        bool               // a system has had it in this tick
	teleported      bool               // by the server, since the last Reconcile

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

const noSlot = -1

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
