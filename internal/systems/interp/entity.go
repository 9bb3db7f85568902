package interp

import (
	"slices"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/codec/schema"
	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/internal/systems/attach"
)

// EntityInterp holds the received samples of one entity, and writes its blended values into the world each frame.
type EntityInterp struct {
	interpolator *Interpolator
	timeline
	extraDelay
	carrierState
	entry      *donburi.Entry // nil while it is not bound
	meta       *plan.Meta
	kind       *plan.Kind // the meta's, at the last Bind
	archetype  any        // the entry's, at the last Bind
	components []*componentInterp

	loadedSerials        [2]uint32 // of the samples that the components' intervals were loaded from
	current              int       // the index of the sample that this frame starts from
	upcomingChanges      uint64    // the lanes that change in the samples after that
	lastFrame, thisFrame frameSerials

	inActive, inLocal, inOverwritten bool // whether it is in each of the interpolator's lists

	Pending PendingComponents
}

// frameSerials identifies the sample that a frame started from, and the newest at that time.
type frameSerials struct{ current, newest uint32 }

// NewEntity returns an entity that can be given samples, and is not shown before Bind.
func (ip *Interpolator) NewEntity() *EntityInterp {
	return &EntityInterp{interpolator: ip, timeline: timeline{ring: takeLast(&ip.spareRings)}}
}

// AddSample stores a copy of a row from the server. The entity is known to have kept its previous row until unchangedAt.
func (e *EntityInterp) AddSample(s Sample, unchangedAt float64) {
	ip := e.interpolator
	e.measureGap(ip, s.Tick, unchangedAt)
	renderTick := ip.renderTickOf(e)
	keepFrom := renderTick
	if s.Layout.LagCompensated {
		keepFrom -= ip.plan.Ticks(plan.MaxRewind)
	}
	if e.count == 0 || s.Tick >= e.last().Tick {
		if !e.isCarrier { // if it ran out of samples, it was shown waiting on the last one, and moves on from there
			unchangedAt = max(unchangedAt, renderTick)
		}
		e.add(sample{Sample: s}, unchangedAt, keepFrom)
	} else {
		e.insertLate(sample{Sample: s}, renderTick)
	}
	ip.activate(e)
}

func (ip *Interpolator) activate(e *EntityInterp) {
	if !e.inActive && e.entry != nil {
		e.inActive = true
		ip.active = append(ip.active, e)
	}
}

// Bind starts showing the entity in an entry, which must hold simulation values. Call it again
// when the entity's components have changed, or which of them this client runs.
func (e *EntityInterp) Bind(entry *donburi.Entry, meta *plan.Meta) {
	ip, types := e.interpolator, entry.Archetype().ComponentTypes()
	oldKind := e.kind
	e.entry, e.meta, e.kind, e.archetype = entry, meta, meta.Kind, entry.Archetype()
	e.loadedSerials = [2]uint32{}
	e.components = slices.DeleteFunc(e.components, func(c *componentInterp) bool {
		return !entry.HasComponent(c.Type) || !hasDisplayValue(meta.Kind.Specs[c.Index])
	})
	e.components = slices.Grow(e.components, len(types)-len(e.components))
	for spec := range ip.plan.SpecsOf(meta.Kind, types) {
		if !hasDisplayValue(spec) {
			continue
		}
		c := e.component(spec)
		if c == nil {
			c = ip.newComponentInterp(spec)
			e.components = append(e.components, c)
			if oldKind != nil && oldKind.Specs[spec.Index].Latest {
				c.shown.read(c.Floats, c.ValueIn(entry))
				c.shownValid = true
				c.changeSource(e.teleportedSince(e.thisFrame.newest, e.count-1))
			}
		}
		c.atRest, c.laneMask = false, allLanes
		if e.count > 0 {
			c.laneMask = laneMask(e.last().member(spec.Component))
		}
		c.hasSeat = attach.HasSeatFor(spec.Component, types)
		if len(spec.Seats) > 0 {
			ip.posed[entry] = e
		}
		c.setSource(e, spec)
		if c.runsLocally && !e.inLocal && len(spec.Floats) > 0 {
			e.inLocal = true
			ip.local = append(ip.local, e)
		}
	}
	ip.activate(e)
}

// hasDisplayValue reports whether what is shown of a component may differ from its simulation value.
func hasDisplayValue(spec *plan.ComponentSpec) bool {
	return !spec.Latest && spec.Authority != plan.Input && len(spec.Lossless.Fields()) > 0
}

// KeepRemoved is [PendingComponents.KeepRemoved] for the entity, if it is bound.
func (e *EntityInterp) KeepRemoved(c *plan.Component) {
	if e.entry != nil {
		e.Pending.KeepRemoved(e.entry, c)
	}
}

// Unbind stops showing the entity. It keeps its samples.
func (e *EntityInterp) Unbind() {
	delete(e.interpolator.posed, e.entry)
	e.entry, e.kind, e.components, e.Pending = nil, nil, nil, PendingComponents{}
}

// RefreshBinding follows the components that the game or a replay has added or removed, and reports whether the entity is bound.
func (e *EntityInterp) RefreshBinding() bool {
	if e.entry != nil && e.archetype != any(e.entry.Archetype()) {
		e.Bind(e.entry, e.meta)
	}
	return e.entry != nil
}

// component returns the display state of one of the entity's components, or nil.
func (e *EntityInterp) component(spec *plan.ComponentSpec) *componentInterp {
	for _, c := range e.components {
		if c.Component == spec.Component {
			return c
		}
	}
	return nil
}

// Teleport makes the components that this client's ticks move jump to their next values, without blending.
func (e *EntityInterp) Teleport() {
	for _, c := range e.components {
		c.skipBlend = c.runsLocally
	}
}

// Recall is [RewindHistory.Recall] for a client.
func (e *EntityInterp) Recall(spec *plan.ComponentSpec, tick float64, value *schema.Value) bool {
	return e.interpolator.recall(&e.timeline, spec, tick, value)
}
