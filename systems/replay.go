package systems

import (
	"math/rand/v2"
	"slices"
	"time"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/internal/systems/predict"
)

// ordinals counts the calls of one sort for each entity, in one run of one system.
type ordinals[Sort any] struct {
	pass   int64
	counts map[uint32]uint64
}

type (
	spawning struct{}
	drawing  struct{}
)

// next returns a number for this call that both sides agree on, in every replay.
func (o *ordinals[Sort]) next(inst *plan.Instance, e *donburi.Entry) uint64 {
	if o.counts == nil {
		o.counts = map[uint32]uint64{}
	}
	if o.pass != inst.SystemRuns {
		o.pass = inst.SystemRuns
		clear(o.counts)
	}
	name := uint32(0)
	if m := plan.LiveMeta(e); m != nil {
		name = m.SharedID()
	}
	o.counts[name]++
	return mix(mix(mix(uint64(name)<<32|uint64(inst.SystemIndex))^uint64(inst.Pass.Tick)) ^ o.counts[name])
}

// mix spreads every bit of x over all bits of the result.
func mix(x uint64) uint64 {
	x = (x ^ x>>32) * 0x9e3779b97f4a7c15
	x = (x ^ x>>29) * 0x9e3779b97f4a7c15
	return x ^ x>>32
}

type dice struct {
	source rand.PCG
	rand   *rand.Rand
}

// Rand returns random numbers for an entity that are the same on the server, on its
// owner's client and in every replay. They are valid until the next call. A player can
// foresee them, so draw what must stay secret in a server system, from another source.
func Rand(t *ecs.Tick, e *donburi.Entry) *rand.Rand {
	inst := plan.Unwrap(t)
	d, seed := plan.Kept[dice](inst), plan.Kept[ordinals[drawing]](inst).next(inst, e)
	if d.source.Seed(seed, mix(seed)); d.rand == nil {
		d.rand = rand.New(&d.source)
	}
	return d.rand
}

// drift is how far a replay may move an effect in time and leave it the same effect.
const drift = 250 * time.Millisecond

type effect struct {
	entity donburi.Entity
	name   string
	tick   int64
	replay int64 // the last in which it has come up
}

// Once reports whether an effect of an entity, such as a sound, is new. It is not if a run that has
// since been rewound had it within a quarter of a second; so each plays exactly once.
func Once(t *ecs.Tick, e *donburi.Entry, name string) bool {
	inst := plan.Unwrap(t)
	if inst.IsServer {
		return true
	}
	played, this := plan.Kept[[]effect](inst), effect{e.Entity(), name, t.Number(), inst.Replays}
	after := this.tick - 2*inst.MaxPredictionTicks()
	if !t.IsReplay() {
		*played = slices.DeleteFunc(*played, func(old effect) bool { return old.tick <= after })
		// It can be only one that the last replay has put off.
		after = plan.Kept[predict.Rewind](inst).To
	}
	if match := nearest(*played, this, after, inst); match != nil {
		*match = this
		return false
	}
	*played = append(*played, this)
	return true
}

// nearest returns the closest effect like e, after a tick, that has not come up since the last rewind; or nil.
func nearest(played []effect, e effect, after int64, inst *plan.Instance) (match *effect) {
	distance := int64(inst.Ticks(drift)) + 1
	for i, old := range played {
		alike := old.entity == e.entity && old.name == e.name
		if d := max(old.tick-e.tick, e.tick-old.tick); alike && old.replay != e.replay && old.tick > after && d < distance {
			match, distance = &played[i], d
		}
	}
	return match
}
