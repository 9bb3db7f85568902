package clientworld

import (
	"slices"

	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/internal/systems/predict"
	"github.com/oyako-net/oyako/replication/internal/uplink"
)

// write is a component that this client writes.
type write struct {
	control *predict.Control
	feed    *uplink.Feed
	epoch   uint32
}

// takeEpochs starts, restarts and ends the streams of what this client writes.
func (m *Mirror) takeEpochs(r *replica) {
	r.writes = slices.DeleteFunc(r.writes, func(w *write) bool {
		member := r.Shape.Find(w.control.Part.Component)
		ended := member == nil || member.Part != w.control.Part || r.Shape.Role != plan.Owner
		if ended {
			w.end()
		}
		return ended
	})
	for i := 0; i < len(r.Shape.Members) && r.entry != nil; i++ {
		if member := &r.Shape.Members[i]; member.Use == plan.Written || member.Use == plan.Entered {
			m.takeEpoch(r, member)
		}
	}
}

func (m *Mirror) takeEpoch(r *replica, member *plan.Member) {
	epoch := r.row.Lanes[member.Stamp]
	i := slices.IndexFunc(r.writes, func(w *write) bool { return w.control.Part == member.Part })
	switch {
	case i < 0:
		i, r.writes = len(r.writes), append(r.writes, &write{control: m.Predictor.Control(r.entry, r.meta, member.Part)})
	case r.writes[i].epoch == epoch:
		return
	default:
		r.writes[i].feed.End()
	}
	w := r.writes[i]
	w.epoch, w.control.Warps = epoch, 0
	w.feed = m.Uplink.Feed(plan.Index(r.ID), w.control, epoch, m.Predictor.Now())
	// A client that spawned the entity has moved on from the value that it announced.
	if announced, ok := r.claimed[member.Part]; member.Use == plan.Entered || ok && announced.Equal(member.In(r.row)) {
		return
	}
	if r.subject != nil {
		r.subject.Reveal()
	}
	if m.overruled = true; r.actor != nil {
		r.actor.Cut()
	}
	m.applyOnce(r, member, r.row)
}

func (w *write) end() {
	w.control.Dropped = true
	w.feed.End()
}
