package systems

import (
	"math/rand/v2"
	"slices"
	"time"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// callSeed counts a call for an entity, and returns a hash of the entity, the system, the tick and that count.
// The hash is the same on both sides and in every replay.
func callSeed(inst *plan.Instance, calls *plan.CallCounts, e *donburi.Entry) uint64 {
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
	seed = mix(seed ^ uint64(inst.Pace.NumberOf(inst.Pass.Tick)))
	return mix(seed ^ calls.ByEntity[id])
}

// mix spreads every bit of x over all bits of the result.
func mix(x uint64) uint64 {
	x = (x ^ x>>32) * 0x9e3779b97f4a7c15
	x = (x ^ x>>29) * 0x9e3779b97f4a7c15
	return x ^ x>>32
}

// Rand returns a generator whose numbers for an entity are the same on the server, on its owner's client and in every replay.
// The generator is valid until the next call.
//
// A player can foresee the numbers. Draw what must stay secret in a server system, from another source.
func Rand(t *ecs.Tick, e *donburi.Entry) *rand.Rand {
	inst := plan.InstanceOf(t)
	seed := callSeed(inst, &inst.Replay.RandCalls, e)
	inst.Replay.RandSource.Seed(seed, mix(seed))
	return inst.Replay.Rand
}

// maxEffectShift is how far a replay may move an effect in time, while it still counts as the same effect.
const maxEffectShift = 250 * time.Millisecond

// Once reports whether an effect of an entity, such as a sound, should be played. It reports false if the effect has
// been played already, by a tick that has since been rewound and that is within a quarter of a second of this one.
// So each effect plays exactly once, even if a correction moves it a little.
func Once(t *ecs.Tick, e *donburi.Entry, name string) bool {
	inst := plan.InstanceOf(t)
	if inst.IsServer {
		return true
	}
	plan.MustBeEntry("Once", e)
	played := &inst.Replay.Effects
	effect := plan.Effect{Entity: e.Entity(), Name: name, Tick: inst.Pass.Tick, Replay: inst.Replay.Count}
	after := effect.Tick - 2*inst.MaxPredictionTicks()
	if !t.IsReplay() {
		*played = slices.DeleteFunc(*played, func(old plan.Effect) bool { return old.Tick <= after })
		// A live tick can repeat only an effect that the last replay rewound and did not reach again.
		after = inst.Replay.RewoundTo
	}
	if match := findEffect(*played, effect, after, inst); match != nil {
		*match = effect
		return false
	}
	*played = append(*played, effect)
	return true
}

// findEffect returns the played effect that e repeats, or nil. That is the closest in time with the same entity
// and name, among those that are later than the tick after and have not come up since the last rewind.
func findEffect(played []plan.Effect, e plan.Effect, after int64, inst *plan.Instance) (match *plan.Effect) {
	distance := int64(inst.Ticks(maxEffectShift)) + 1
	for i, old := range played {
		same := old.Entity == e.Entity && old.Name == e.Name
		if d := max(old.Tick-e.Tick, e.Tick-old.Tick); same && old.Replay != e.Replay && old.Tick > after && d < distance {
			match, distance = &played[i], d
		}
	}
	return match
}
