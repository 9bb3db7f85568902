package interp

import (
	"math"
	"slices"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/codec/schema"
	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// OwnHistory holds the floats of one entity's predicted, lag-compensated components after each recent tick.
// The server and the entity's owner each keep one, so that both can work out what the owner was shown.
type OwnHistory struct {
	ticks      int64 // how many it holds
	tracks     []*ownTrack
	teleported bool // since the last Record
}

// ownTrack is the history of one component: rings that are indexed by tick.
type ownTrack struct {
	spec    *plan.ComponentSpec
	entries []ownEntry
	floats  vector // those of each entry, end to end
	blended vector // scratch space
}

type ownEntry struct {
	tick       int64
	teleported bool
}

// HasOwnHistory reports whether an OwnHistory records a component.
func HasOwnHistory(spec *plan.ComponentSpec) bool {
	return spec.Predicted && spec.RewindWindow > 0 && !spec.Latest && len(spec.Floats) > 0
}

// NewOwnHistory returns an empty history with room for some ticks.
func NewOwnHistory(ticks int64) *OwnHistory { return &OwnHistory{ticks: ticks} }

// Teleport says that the entity has been teleported in the tick that will be recorded next.
func (h *OwnHistory) Teleport() { h.teleported = true }

// Record stores an entity's values after a tick. After a replay they replace those that the tick had.
func (h *OwnHistory) Record(e *donburi.Entry, kind *plan.Kind, tick int64) {
	for _, spec := range kind.Specs {
		if !HasOwnHistory(spec) || !e.HasComponent(spec.Type) {
			continue
		}
		t := h.track(spec)
		if t == nil {
			n := int64(len(spec.Floats))
			t = &ownTrack{spec: spec, entries: make([]ownEntry, h.ticks), floats: make(vector, h.ticks*n), blended: make(vector, n)}
			h.tracks = append(h.tracks, t)
		}
		entry, floats := t.at(tick)
		*entry = ownEntry{tick, h.teleported}
		floats.read(spec.Floats, spec.ValueIn(e))
	}
	h.teleported = false
}

// Recall sets the floats of a value to those between two ticks. It leaves them alone if it does not hold both.
func (h *OwnHistory) Recall(spec *plan.ComponentSpec, tick float64, value *schema.Value) {
	t := h.track(spec)
	if t == nil || tick < 1 {
		return
	}
	fromTick, toTick := int64(math.Floor(tick)), int64(math.Ceil(tick))
	fromEntry, from := t.at(fromTick)
	toEntry, to := t.at(toTick)
	if fromEntry.tick != fromTick || toEntry.tick != toTick {
		return
	}
	if toEntry.teleported || isTeleport(spec, from, to) {
		from = to
	}
	t.blended.blend(spec, from, to, tick-float64(fromTick))
	t.blended.write(spec.Floats, value, plan.Owner)
}

func (h *OwnHistory) track(spec *plan.ComponentSpec) *ownTrack {
	i := slices.IndexFunc(h.tracks, func(t *ownTrack) bool { return t.spec == spec })
	if i < 0 {
		return nil
	}
	return h.tracks[i]
}

func (t *ownTrack) at(tick int64) (*ownEntry, vector) {
	i, n := int(tick%int64(len(t.entries))), len(t.spec.Floats)
	return &t.entries[i], t.floats[i*n:][:n]
}
