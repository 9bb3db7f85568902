package interp

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/codec/schema"
	"github.com/oyako-net/oyako/internal/ecs/plan"
)

const (
	defaultFade   = 60 * time.Millisecond // a half-life
	fadeHalfLives = 12                    // after which what is left of an offset is dropped
)

// componentInterp is the display state of one component of one entity. Its display mode computes a raw
// value, which may jump. What is shown is that plus an offset, which takes up each jump and then fades.
type componentInterp struct {
	// All that a frame reads of a component at rest comes first, to share a cache line.
	*plan.ComponentSpec
	laneMask uint64 // its own bits in a sample's changes
	attachState

	runsLocally   bool // its source is this client's last two ticks, not the timeline
	hasDiscrete   bool // it has fields that are not floats
	intervalStale bool // the interval must be loaded again
	intervalValid bool // the timeline had the component when the interval was loaded
	atRest        bool // it shows its newest value, and needs no frames until that changes
	shownValid    bool // shown holds the last frame's value, from which a jump can fade
	overwritten   bool // the world may hold shown, not the simulation value
	fadeFromShown bool // its source or parent has changed, so the next frame starts from shown
	sourceChanged bool // that change was of runsLocally
	skipBlend     bool // the next tick is not blended with the last

	fadeLeft   float64 // seconds until the offset is dropped
	raw, shown vector
	interval   // the local and newest modes use only its vectors

	offset      vector
	minHalfLife float64       // of the present offset, in seconds
	target      target        // if it ShowsNewest
	known       *schema.Value // scratch, if it has a Constrain
}

func newComponentInterp(spec *plan.ComponentSpec) *componentInterp {
	c, n := &componentInterp{ComponentSpec: spec}, len(spec.Floats)
	rest := c.takeVectors(n, make(vector, 7*n))
	c.raw, c.offset, c.shown = rest[:n], rest[n:2*n], rest[2*n:]
	c.hasDiscrete = slices.ContainsFunc(spec.Lossless.Fields(), func(f schema.Field) bool { return f.Class == schema.Discrete })
	if spec.Constrain != nil {
		c.known = spec.NewValue()
	}
	return c
}

// setRunsLocally switches the component's source between this client's ticks and the timeline.
func (c *componentInterp) setRunsLocally(runsLocally bool, entry *donburi.Entry) {
	if runsLocally == c.runsLocally {
		return
	}
	// A game may build on the shown value of a component that it writes, so that must be the simulation value at once.
	c.fadeFromShown = c.shownValid && (!runsLocally || c.Authority != plan.ClientAuthoritative)
	c.runsLocally, c.sourceChanged, c.overwritten = runsLocally, true, false
	c.target, c.minHalfLife, c.cached = target{}, 0, cachedSerials{}
	c.to.read(c.Floats, c.ValueIn(entry))
	copy(c.from, c.to)
}

func (c *componentInterp) halfLife() float64 {
	return max(cmp.Or(c.FadeHalfLife, defaultFade).Seconds(), c.minHalfLife)
}

// absorbJump adds a jump of the raw value to the offset, so that what is shown stays in place.
func (c *componentInterp) absorbJump(from, to vector) {
	c.offset.addDifference(c.Floats, from, to)
	c.fadeLeft = fadeHalfLives * c.halfLife()
}

// fade shrinks the offset by one frame. The frame's raw value must be set already.
func (c *componentInterp) fade(seconds float64) {
	if c.fadeFromShown {
		c.fadeFromShown = false
		clear(c.offset)
		c.absorbJump(c.shown, c.raw)
		seconds = 0
	}
	if c.fadeLeft <= 0 {
		return
	}
	c.offset.scale(math.Exp2(-seconds / c.halfLife()))
	for _, stepped := range c.Stepped {
		clear(c.offset.in(stepped))
	}
	c.fadeLeft -= seconds
	if c.fadeLeft <= 0 || c.offsetIsTeleport() {
		c.dropOffset()
	}
}

// offsetIsTeleport reports whether the offset is longer than systems.TeleportBeyond allows.
func (c *componentInterp) offsetIsTeleport() bool {
	for _, t := range c.Teleports {
		if c.offset.in(t.Position).length() > t.Distance {
			return true
		}
	}
	return false
}

func (c *componentInterp) dropOffset() {
	clear(c.offset)
	c.fadeLeft, c.minHalfLife, c.fadeFromShown = 0, 0, false
}

// write sets shown to the raw value plus the offset, and writes it into the component's value in the world.
func (c *componentInterp) write(e *EntityInterp, value *schema.Value) {
	if c.fadeLeft <= 0 {
		copy(c.shown, c.raw)
	} else {
		c.addOffset()
	}
	c.shown.write(c.Floats, value, e.meta.Role())
	c.overwritten, c.shownValid = true, true
}

func (c *componentInterp) addOffset() {
	for i, f := range c.Floats {
		c.shown[i] = c.raw[i] + c.offset[i]
		if f.Class == schema.Quaternion && f.Axis == 3 {
			c.shown[i-3 : i+1].normalize()
		}
	}
}

// constrain lets the game's systems.Constrain function adjust the value that has been written.
func (c *componentInterp) constrain(e *EntityInterp, value *schema.Value) {
	if c.Constrain == nil {
		return
	}
	known := c.from
	if c.runsLocally {
		known = c.to
	}
	c.Copy(c.known, value)
	known.write(c.Floats, c.known, e.meta.Role())
	c.Constrain(e.entry, c.known, value)
	c.shown.read(c.Floats, value)
}
