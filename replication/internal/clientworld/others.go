package clientworld

import (
	"cmp"
	"math"
	"slices"

	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// This file predicts the entities with an ecs.PredictedByAll component that this client does not own. It chooses
// which, and confirms them and the client's own at one tick, so that no replay starts from half of a collision.

const (
	// keepFactor shortens the squared distance of an entity that is predicted already, so that two at the edge do not keep swapping.
	keepFactor = 0.8
	// stalledSeconds is for how long others stay interpolated after the snapshots have failed to bring all of them.
	stalledSeconds = 2
)

// others is the entities that this client could predict by ecs.PredictedByAll.
type others struct {
	replicas     []*replica // each with isOther set; some may no longer qualify
	predicted    int        // how many of them are
	rankedAt     int64      // the newest snapshot when they were last sorted by distance
	stalledUntil int64      // a snapshot; see stalledSeconds

	// Scratch space.
	values     plan.Values
	viewpoints []position
}

type position [3]float64

// couldBePredicted reports whether a replica is another's, or nobody's, and has a PredictedByAll component.
func (r *replica) couldBePredicted() bool {
	return !r.gone && r.Shape.PredictedByAll && r.Shape.Role == plan.Observer
}

// othersLimit returns how many of them may be predicted at present. A spectator has nothing to gain from it.
func (p *Prediction) othersLimit() int {
	if p.OthersDisabled || p.inst.Self >= plan.FirstSpectatorID || p.isStalled() {
		return 0
	}
	return plan.MaxPredictedByAll
}

func (p *Prediction) isStalled() bool { return p.world.Receiver.Newest < p.others.stalledUntil }

// noteHeader decides whether a replica with a new header is predicted, at least until the next chooseOthers.
func (p *Prediction) noteHeader(r *replica) {
	switch {
	case !r.couldBePredicted():
		r.meta.PredictedByAll = false
	case !r.meta.PredictedByAll && p.others.predicted < p.othersLimit():
		r.meta.PredictedByAll = true
		p.others.predicted++
	}
	if r.couldBePredicted() && !r.isOther {
		r.isOther = true
		p.others.replicas = append(p.others.replicas, r)
	}
	r.meta.Interpolated = r.isInterpolated()
}

// isInterpolated reports whether any of the replica's components is shown in the past, unless the player interacts with it.
func (r *replica) isInterpolated() bool {
	if !r.meta.PredictedByAll {
		return r.Shape.Interpolated
	}
	return slices.ContainsFunc(r.Shape.Members, func(m plan.Member) bool { return !m.PredictedByAll && r.Shape.Interpolates(&m) })
}

// chooseOthers predicts the nearest, up to the limit, and hands the rest to interpolation.
func (p *Prediction) chooseOthers() {
	o, receiver := &p.others, p.world.Receiver
	if _, stalled := receiver.PredictedSettled(); stalled {
		o.stalledUntil = receiver.Newest + stalledSeconds*int64(p.inst.SendRate)
	}
	o.replicas = slices.DeleteFunc(o.replicas, func(r *replica) bool {
		r.isOther = r.couldBePredicted()
		return !r.isOther
	})
	limit := p.othersLimit()
	if limit > 0 && len(o.replicas) > limit && o.rankedAt != receiver.Newest {
		o.rankedAt = receiver.Newest
		p.sortOthers()
	}
	o.predicted = min(limit, len(o.replicas))
	for i, r := range o.replicas {
		if wanted := i < limit; wanted != r.meta.PredictedByAll {
			p.setPredictedByAll(r, wanted)
		}
	}
}

// sortOthers orders them by their distance from the nearest of the player's own entities. Without one, the order stays.
func (p *Prediction) sortOthers() {
	o := &p.others
	o.viewpoints = o.viewpoints[:0]
	for _, r := range p.list() {
		if at, ok := p.positionOf(r); ok && r.meta.Mine() {
			o.viewpoints = append(o.viewpoints, at)
		}
	}
	for _, r := range o.replicas {
		r.squaredDistance = math.MaxFloat32
		at, ok := p.positionOf(r)
		for i := 0; i < len(o.viewpoints) && ok; i++ {
			x, y, z := at[0]-o.viewpoints[i][0], at[1]-o.viewpoints[i][1], at[2]-o.viewpoints[i][2]
			if squared := x*x + y*y + z*z; squared < r.squaredDistance {
				r.squaredDistance = squared
			}
		}
		if r.meta.PredictedByAll {
			r.squaredDistance *= keepFactor
		}
	}
	slices.SortStableFunc(o.replicas, func(a, b *replica) int { return cmp.Compare(a.squaredDistance, b.squaredDistance) })
}

// positionOf returns where the server has last had an entity, and false if none of its components says so.
func (p *Prediction) positionOf(r *replica) (at position, ok bool) {
	if r.Shape == nil {
		return at, false
	}
	m, axes := r.Shape.Position()
	if m == nil {
		return at, false
	}
	r.syncRow()
	value := p.others.values.Of(m.Component)
	m.Schema.Apply(&p.world.Env, value, m.RowIn(r.row))
	for i, axis := range axes {
		at[i] = axis.Get(value)
	}
	return at, true
}

// setPredictedByAll starts or ends the prediction of another's entity. What is shown of it changes gradually.
func (p *Prediction) setPredictedByAll(r *replica, predicted bool) {
	p.world.columns.leave(r)
	r.meta.PredictedByAll = predicted
	r.meta.Interpolated = r.isInterpolated()
	if r.predicted != nil {
		r.predicted.Refresh()
	}
	if !predicted && r.interp != nil {
		r.interp.EndPrediction()
		r.joinTick = r.tick
	}
	if r.entry != nil {
		r.install(r.Shape)
	}
}

// confirmsWithOthers reports whether a predicted replica's rows count only once all that belong with them have come.
func (r *replica) confirmsWithOthers() bool {
	p := &r.world.Prediction
	sentFirst := r.Shape != nil && (r.Shape.Role == plan.Owner || r.Shape.PredictedByAll)
	return p.inst.PredictsOthers && sentFirst && !r.Shape.DeadReckoned && r.slot != noSlot && !p.isStalled()
}

// confirmWithOthers confirms such a replica as of the newest snapshot that has brought all of them.
func (r *replica) confirmWithOthers() {
	h := r.world.Receiver.History
	snapshot, _ := r.world.Receiver.PredictedSettled()
	tick := r.world.inst.TickOfSnapshot(snapshot)
	if tick > r.predicted.ConfirmedTick() && snapshot >= max(h.First(r.slot), h.Oldest()) {
		r.predicted.Confirm(tick, &r.Shape.Layout, h.At(r.slot, snapshot, len(r.row.Lanes)))
	}
}
