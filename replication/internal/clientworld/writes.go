package clientworld

import (
	"slices"

	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/internal/systems/predict"
	"github.com/oyako-net/oyako/replication/internal/uplink"
)

// write is a component that this client writes.
type write struct {
	control *predict.OwnedComponent
	feed    *uplink.OutStream
	epoch   uint32
}

// takeEpochs starts, restarts and ends the streams of what this client writes.
func (m *World) takeEpochs(r *replica) {
	r.writes = slices.DeleteFunc(r.writes, func(w *write) bool {
		member := r.Shape.Find(w.control.Spec.Component)
		ended := member == nil || member.ComponentSpec != w.control.Spec || r.Shape.Role != plan.Owner
		if ended {
			w.end()
		}
		return ended
	})
	for i := 0; i < len(r.Shape.Members) && r.entry != nil; i++ {
		if member := &r.Shape.Members[i]; member.Usage == plan.OwnerWritten || member.Usage == plan.OwnerInput {
			m.takeEpoch(r, member)
		}
	}
}

func (m *World) takeEpoch(r *replica, member *plan.Member) {
	epoch := r.row.Lanes[member.StampLane]
	i := slices.IndexFunc(r.writes, func(w *write) bool { return w.control.Spec == member.ComponentSpec })
	switch {
	case i < 0:
		i, r.writes = len(r.writes), append(r.writes, &write{control: m.Predictor.AddOwned(r.entry, r.meta, member.ComponentSpec)})
	case r.writes[i].epoch == epoch:
		return
	default:
		r.writes[i].feed.End()
	}
	w := r.writes[i]
	w.epoch, w.control.Teleports = epoch, 0
	w.feed = m.Uplink.Open(plan.Index(r.ID), w.control, epoch, m.Predictor.Now())
	// A client that spawned the entity has moved on from the value that it announced.
	if announced, ok := r.claimed[member.ComponentSpec]; member.Usage == plan.OwnerInput || ok && announced.Equal(member.RowIn(r.row)) {
		return
	}
	if r.subject != nil {
		r.subject.Reveal()
	}
	if m.overruled = true; r.actor != nil {
		r.actor.Teleport()
	}
	m.applyOnce(r, member, r.row)
}

func (w *write) end() {
	w.control.Dropped = true
	w.feed.End()
}
