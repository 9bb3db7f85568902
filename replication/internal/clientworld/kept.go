package clientworld

import (
	"slices"

	"github.com/oyako-net/oyako/internal/codec/delta"
	"github.com/oyako-net/oyako/internal/codec/schema"
	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// keptValue follows the references in a component that this client writes or simulates, of which the world has the only copy.
// One whose target is not in the world reads as Null, and gets its target back unless the game has written over it.
type keptValue struct {
	replica *replica
	spec    *plan.ComponentSpec
	role    plan.Role // the replica's, when it was last checked
	absent  schema.AbsentTargets

	existedBy int64 // a tick by which the server had spawned all absent targets
	isWaiting bool  // it is in references.waiting

	// An input gets its targets back only after the frame's ticks. A game that writes all of it in
	// every frame has been writing Null over Null, which cannot be seen, and must get to write again first.
	returnsDeferred bool
}

// keptValue returns the one for a component, which it makes on first use.
func (r *replica) keptValue(spec *plan.ComponentSpec) *keptValue {
	i := slices.IndexFunc(r.kept, func(k *keptValue) bool { return k.spec.Component == spec.Component })
	if i < 0 {
		i = len(r.kept)
		r.kept = append(r.kept, &keptValue{replica: r, role: r.meta.Role()})
	}
	r.kept[i].spec = spec
	return r.kept[i]
}

// keeps reports whether a component's value comes neither from the server's rows nor from a prediction.
func (r *replica) keeps(spec *plan.ComponentSpec) bool {
	return !r.meta.Predicts(spec) && (r.Shape == nil || r.meta.RunsLocally(spec))
}

// resolveKeptValues brings their references up to date, after entities have come or gone.
func (r *replica) resolveKeptValues() {
	if r.entry == nil {
		return
	}
	r.reveal()
	for spec := range r.world.inst.SpecsOf(r.meta.Kind, r.entry.Archetype().ComponentTypes()) {
		if spec.Lossless.HasReferences() && r.keeps(spec) {
			k := r.keptValue(spec)
			k.returnsDeferred = spec.Authority == plan.Input
			k.resolve()
		}
	}
}

// ForgetAbsentTarget says that the game has written a field of an entity's component, even if only Null over Null.
func (w *World) ForgetAbsentTarget(meta *plan.Meta, spec *plan.ComponentSpec, written *schema.Field) {
	meta.State.(*replica).keptValue(spec).absent.Forget(func(f *schema.Field) bool { return f.Offset == written.Offset })
}

// apply starts afresh from a value of the server's.
func (k *keptValue) apply(member *plan.Member, row delta.Row) {
	r := k.replica
	k.absent.Clear()
	k.existedBy = r.newestTick()
	member.Schema.ApplyWith(&r.world.Env, schema.Placeholder, member.ValueIn(r.entry), member.RowIn(row))
	k.resolve()
}

// newestTick returns the newest tick of the server's from which the replica can have learnt of an id.
func (r *replica) newestTick() int64 {
	return max(r.tick, r.world.inst.TickOfSnapshot(r.world.Receiver.Newest))
}

func (k *keptValue) resolve() {
	r, refs := k.replica, &k.replica.world.references
	k.followRole()
	if !k.absent.Resolve(&r.world.Env, k.spec.Lossless, k.spec.ValueIn(r.entry), k.resolveReference) {
		return
	}
	k.existedBy = r.newestTick()
	if k.absent.Any() && !k.isWaiting {
		k.isWaiting = true
		refs.waiting = append(refs.waiting, k)
	}
}

// resolveReference returns an entity of the world, a placeholder for one that may come, or Null.
func (k *keptValue) resolveReference(reference uint64) uint64 {
	refs := &k.replica.world.references
	if refs.inWorld(reference) {
		return reference
	}
	id := refs.toWire(reference)
	wasAbsent := schema.PlaceholderID(reference) != 0
	deferred := wasAbsent && k.returnsDeferred
	if target := refs.fromWire(id); target != 0 && !deferred {
		return target
	}
	if slices.Contains(refs.despawned, id) || wasAbsent && k.isSuperseded(id) {
		return 0
	}
	return schema.Placeholder(id)
}

// isSuperseded reports whether a later entity has an absent target's index. Its id must then be forgotten, since ids come round again.
func (k *keptValue) isSuperseded(id uint32) bool {
	byIndex, index := k.replica.world.Entities.byIndex, int(plan.Index(id))
	if index >= len(byIndex) {
		return false
	}
	other := byIndex[index].replica
	return other != nil && other.ID != id && other.meta.FirstTick > k.existedBy
}

// followRole forgets the fields that a change of owner has set to zero.
func (k *keptValue) followRole() {
	if role := k.replica.meta.Role(); role != k.role {
		k.role = role
		k.absent.Forget(func(f *schema.Field) bool { return !role.Receives(f.Audience) })
	}
}

// afterTicks follows what the game has written since the last frame, and gives an input its targets back.
func (k *keptValue) afterTicks() {
	switch r := k.replica; {
	case r.predicted != nil && r.predicted.Hidden():
	case r.entry == nil || !r.entry.HasComponent(k.spec.Type) || !r.keeps(k.spec):
		k.absent.Clear()
	case k.returnsDeferred:
		k.returnsDeferred = false
		k.resolve()
	default:
		k.followRole()
		k.absent.NoteWrites(&r.world.Env, k.spec.ValueIn(r.entry))
	}
}
