package clientworld

import (
	"slices"

	"github.com/oyako-net/oyako/internal/codec/delta"
	"github.com/oyako-net/oyako/internal/systems/deadreckon"
	"github.com/oyako-net/oyako/replication/internal/snapshot"
)

// deadReckoning moves the entities that have a systems.Simulate component. For those the server sends
// only anchors: a value and its tick, from which both sides simulate.
type deadReckoning struct {
	replicas []*replica
	scratch  delta.Row
}

// add starts on a replica whose row holds anchors, under a new header.
func (d *deadReckoning) add(r *replica, oldShape *snapshot.Shape) {
	if oldShape == nil || !oldShape.DeadReckoned && !slices.Contains(d.replicas, r) {
		d.replicas = append(d.replicas, r)
	}
	r.anchors = clone(r.row)
	r.reckoners = make([]*deadreckon.DeadReckoner, len(r.Shape.Members))
	r.runForward(r.row)
}

// fromAnchors keeps a row of anchors, and returns the values that they lead to. The result is valid until the next call.
func (d *deadReckoning) fromAnchors(r *replica, anchors delta.Row) delta.Row {
	r.anchors.Set(anchors)
	d.scratch.Lanes = append(d.scratch.Lanes[:0], anchors.Lanes...)
	d.scratch.Blobs = append(d.scratch.Blobs[:0], anchors.Blobs...)
	r.runForward(d.scratch)
	return d.scratch
}

// runForward replaces the anchors in a row with the values at the replica's tick.
func (r *replica) runForward(row delta.Row) {
	for i := range r.Shape.Members {
		member := &r.Shape.Members[i]
		if member.Simulate == nil {
			continue
		}
		if r.reckoners[i] == nil {
			r.reckoners[i] = deadreckon.New(r.world.inst, &r.world.references.placeholderEnv, member.ComponentSpec)
		}
		r.reckoners[i].RunForward(member, row, r.tick)
	}
}

// advance gives each entity the row that the server has had no need to send.
func (d *deadReckoning) advance(newestTick, settledTick int64) {
	d.replicas = slices.DeleteFunc(d.replicas, func(r *replica) bool { return r.gone || !r.Shape.DeadReckoned })
	for _, r := range d.replicas {
		// A prediction is checked only against what is certain; what is merely shown cannot wait for that.
		tick := newestTick
		if r.Shape.Predicted {
			tick = settledTick
		}
		if r.leaving {
			tick = min(tick, int64(r.despawnAt))
		}
		if tick > r.tick {
			r.update(r.anchors, tick, 0)
		}
	}
}
