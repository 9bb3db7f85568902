package serverworld

import (
	"slices"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/ecs/column"
	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/internal/systems/attach"
	"github.com/oyako-net/oyako/internal/systems/interest"
	"github.com/oyako-net/oyako/replication/internal/snapshot"
)

// chunkSize is how many entities of an archetype are processed at a time: few enough that their rows stay in the L1 cache.
const chunkSize = interest.MaxRead

// archetypeInfo is how the entities of one donburi archetype are replicated.
type archetypeInfo struct {
	adoptable  bool                             // its entities are to be replicated, and have no Meta yet
	kind       *plan.Kind                       // nil unless its entities are replicated
	shapes     [plan.ServerRole]*snapshot.Shape // by role
	simulated  []*plan.ComponentSpec            // the components with a systems.Simulate function
	initial    []*plan.Component                // those in the initial row of either role
	references []referenceField
	withBlobs  []*plan.Member // of an observer's row
	isPlain    bool           // an observer's row is the entity's values and no more, and goes only to the store

	chunks []*chunkMemory

	dormant         bool  // it has plan.DormantType
	staysAwake      bool  // Oyako writes to its entities at every tick
	longestThrottle int64 // the highest SendEvery of its components
}

// archetype returns the info for an index into donburi's Archetypes.
func (w *World) archetype(index int) *archetypeInfo {
	for i := len(w.archetypes); i <= index; i++ {
		w.archetypes = append(w.archetypes, w.newArchetypeInfo(w.inst.World.Archetypes()[i].ComponentTypes()))
	}
	return w.archetypes[index]
}

func (w *World) newArchetypeInfo(types []donburi.IComponentType) *archetypeInfo {
	dormant := slices.Contains(types, donburi.IComponentType(plan.DormantType))
	if !w.replicable(types) {
		return &archetypeInfo{dormant: dormant}
	}
	if !slices.Contains(types, donburi.IComponentType(plan.MetaType)) {
		return &archetypeInfo{adoptable: true, dormant: dormant}
	}
	info := &archetypeInfo{kind: w.inst.KindOf(types), dormant: dormant}
	var components []int
	for _, c := range types {
		if component := w.inst.Lookup(c).Component; component != nil {
			components = append(components, component.Index)
		}
	}
	slices.Sort(components)
	for _, c := range components {
		spec := info.kind.Specs[c]
		if spec.Simulate != nil {
			info.simulated = append(info.simulated, spec)
		} else if spec.Authority == plan.ClientSimulated {
			info.initial = append(info.initial, spec.Component)
		}
		info.references = appendReferenceFields(info.references, spec)
		info.staysAwake = info.staysAwake || spec.Simulate != nil || attach.HasSeatFor(spec.Component, types)
		info.longestThrottle = max(info.longestThrottle, spec.SendEvery)
	}
	for role := range info.shapes {
		info.shapes[role] = w.shapes.Get(info.kind, plan.Role(role), components)
	}
	observer := info.shapes[plan.Observer]
	for i := range observer.Members {
		if m := &observer.Members[i]; m.Usage == plan.Received && len(m.Schema.BlobLimits()) > 0 {
			info.withBlobs = append(info.withBlobs, m)
		}
	}
	info.isPlain = !observer.DeadReckoned && !observer.LagCompensated && !info.kind.Reliable &&
		!slices.ContainsFunc(observer.Members, func(m plan.Member) bool { return m.SendEvery > 0 || m.Upcoming() > 0 })
	return info
}

// Simulate runs every systems.Simulate function once. It comes before a tick's systems, as it does on a client.
func (w *World) Simulate() {
	for i, a := range w.inst.World.Archetypes() {
		if a.Count() == 0 {
			continue
		}
		for _, spec := range w.archetype(i).simulated {
			for from := 0; from < a.Count(); from += chunkSize {
				for _, value := range column.Read(w.inst.World, spec.Type, i, from, w.pointers[:min(chunkSize, a.Count()-from)]) {
					spec.Simulate(w.inst, value, w.inst.TickSeconds())
				}
			}
		}
	}
}
