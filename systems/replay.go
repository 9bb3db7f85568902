package systems

import (
	"math/rand/v2"
	"slices"
	"time"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// callSeed counts a call for an entity, and returns a number for it that both sides agree on, in every replay.
func callSeed(inst *plan.Instance, calls *plan.CallCounts, e *donburi.Entry) uint64 {
	if calls.ByEntity == nil {
		calls.ByEntity = map[uint32]uint64{}
	}
	if calls.SystemRun != inst.SystemRuns {
		calls.SystemRun = inst.SystemRuns
		clear(calls.ByEntity)
	}
	id := uint32(0)
	if m := plan.LiveMeta(e); m != nil {
		id = m.SharedID()
	}
	calls.ByEntity[id]++
	seed := mix(uint64(id)<<32 | uint64(inst.SystemIndex))
	seed = mix(seed ^ uint64(inst.Pass.Tick))
	return mix(seed ^ calls.ByEntity[id])
}

// mix spreads every bit of x over all bits of the result.
func mix(x uint64) uint64 {
	x = (x ^ x>>32) * 0x9e3779b97f4a7c15
	x = (x ^ x>>29) * 0x9e3779b97f4a7c15
	return x ^ x>>32
}

// Rand returns random numbers for an entity that are the same on the server, on its
// owner's client and in every replay. They are valid until the next call. A player can
// foresee them, so draw what must stay secret in a server system, from another source.
func Rand(t *ecs.Tick, e *donburi.Entry) *rand.Rand {
	inst := plan.InstanceOf(t)
	state := &inst.Replay
	seed := callSeed(inst, &state.RandCalls, e)
	state.RandSource.Seed(seed, mix(seed))
	if state.Rand == nil {
		state.Rand = rand.New(&state.RandSource)
	}
	return state.Rand
}

// drift is how far a replay may move an effect in time and leave it the same effect.
const drift = 250 * time.Millisecond

// Once reports whether an effect of an entity, such as a sound, is new. It is not if a run that has
// since been rewound had it within a quarter of a second; so each plays exactly once.
func Once(t *ecs.Tick, e *donburi.Entry, name string) bool {
	inst := plan.InstanceOf(t)
	if inst.IsServer {
		return true
	}
	played := &inst.Replay.Effects
	this := plan.Effect{Entity: e.Entity(), Name: name, Tick: t.Number(), Replay: inst.Replay.Count}
	after := this.Tick - 2*inst.MaxPredictionTicks()
	if !t.IsReplay() {
		*played = slices.DeleteFunc(*played, func(old plan.Effect) bool { return old.Tick <= after })
		// It can be only one that the last replay has put off.
		after = inst.Replay.RewoundTo
	}
	if match := nearest(*played, this, after, inst); match != nil {
		*match = this
		return false
	}
	*played = append(*played, this)
	return true
}

// nearest returns the closest effect like e, after a tick, that has not come up since the last rewind; or nil.
func nearest(played []plan.Effect, e plan.Effect, after int64, inst *plan.Instance) (match *plan.Effect) {
	distance := int64(inst.Ticks(drift)) + 1
	for i, old := range played {
		alike := old.Entity == e.Entity && old.Name == e.Name
		if d := max(old.Tick-e.Tick, e.Tick-old.Tick); alike && old.Replay != e.Replay && old.Tick > after && d < distance {
			match, distance = &played[i], d
		}
	}
	return match
}
