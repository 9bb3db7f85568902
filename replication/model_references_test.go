package replication_test

import (
	"fmt"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication/netsim"
)

const maxReferences = 4 // in one modelReferences

type (
	// modelReferences has references in a field and in a slice.
	modelReferences struct {
		Write int32 // the stamp of the write that chose the targets
		One   donburi.Entity
		Many  []donburi.Entity
	}
	modelHolder struct {
		Stamped    stamped
		References modelReferences
	}
)

// With cOwnerAim, these hold references in each mode of ownership.
var (
	cHolder          = donburi.NewComponentType[modelHolder]()
	cPredictedHolder = donburi.NewComponentType[modelHolder]()
	cSimulatedHolder = donburi.NewComponentType[modelHolder]()
	cInitialOnly     = donburi.NewComponentType[modelHolder]()
)

// referenceWrite is what the model knows of the targets that one write chose.
type referenceWrite struct {
	names []int32 // One's target, and then Many's
	// mayBeRefused says that a client wrote it, and that a target may have left its view before the server heard.
	// The server then reads Null, since a client cannot name what it does not see.
	mayBeRefused bool
	accepted     [maxReferences]bool // the server has read the target
}

// targetNames says what a modelReferences reads as, in a form that can be compared.
type targetNames struct {
	Write int32
	Names [maxReferences]int32 // 0 for Null, and -1 for a handle that is not that of an entity with a name
}

func (r *modelReferences) targetsIn(w donburi.World) targetNames {
	targets := targetNames{Write: r.Write}
	targets.Names[0] = targetName(w, r.One)
	for i, entity := range r.Many {
		targets.Names[1+i] = targetName(w, entity)
	}
	return targets
}

func targetName(w donburi.World, entity donburi.Entity) int32 {
	if entity == donburi.Null {
		return 0
	}
	if e, ok := ecs.Entry(w, entity); ok && e.HasComponent(cName) {
		return cName.Get(e).N
	}
	return -1
}

// chooseReferences picks targets, and notes them under a new stamp.
func (m *model) chooseReferences(pick func() *donburi.Entry) modelReferences {
	references, write := modelReferences{Write: m.nextStamp()}, &referenceWrite{}
	for i := range 1 + m.random.IntN(maxReferences) {
		target := pick()
		write.names = append(write.names, nameOf(target))
		if i == 0 {
			references.One = target.Entity()
		} else {
			references.Many = append(references.Many, target.Entity())
		}
	}
	m.references[references.Write] = write
	return references
}

func (m *model) serverReferences() modelReferences {
	return m.chooseReferences(func() *donburi.Entry { return m.pick().entry })
}

// clientReferences picks targets among what a player shows, of which there must be some.
func (m *model) clientReferences(p *netsim.Player) modelReferences {
	shown := entriesWith(p.World(), cName)
	references := m.chooseReferences(func() *donburi.Entry { return oneOf(m.random, shown...) })
	m.references[references.Write].mayBeRefused = !m.allVisible()
	return references
}

// writeLocally has a player point its own copy of a ClientSimulated component at other targets.
func (m *model) writeLocally(p *netsim.Player) {
	ent := m.pick()
	e, ok := p.Replica(ent.entry)
	if ok && e.HasComponent(cInitialOnly) && nameOf(e) == ent.name {
		cInitialOnly.Get(e).References = m.clientReferences(p)
		m.references[cInitialOnly.Get(e).References.Write].mayBeRefused = false // it stays on the client
		ent.writtenLocally = true
	}
}

// undoLocalWrites removes each component that a client has written its copy of, and adds it with the same value.
// That is a new value all the same, so the client must take it in place of its own.
func (m *model) undoLocalWrites() {
	for _, name := range m.names {
		ent := m.live[name]
		if ent.writtenLocally && ent.entry.HasComponent(cInitialOnly) {
			value := cInitialOnly.GetValue(ent.entry)
			ent.entry.RemoveComponent(cInitialOnly)
			m.set(ent, cInitialOnly, value)
		}
		ent.writtenLocally = false
	}
}

// expectedTargets returns what references should read as in a view, once nothing changes any more.
func (m *model) expectedTargets(r modelReferences, view map[int32]bool) targetNames {
	targets, write := targetNames{Write: r.Write}, m.references[r.Write]
	for i, name := range write.names {
		if view[name] && (write.accepted[i] || !write.mayBeRefused) {
			targets.Names[i] = name
		}
	}
	return targets
}

// checkServerReferences fails if the server has lost a reference to a live entity, or reads another.
func (m *model) checkServerReferences() {
	for _, name := range m.names {
		m.checkReferences(ecs.Nobody, m.live[name].entry, func(int32) bool { return true })
	}
}

// checkShownReferences fails unless each reference reads as its target, or as Null if the player lacks that or it has been despawned.
func (m *model) checkShownReferences(p *modelPlayer) {
	for _, e := range p.invariants.shown {
		m.checkReferences(p.ID(), e, p.invariants.shows)
	}
}

// checkReferences checks those of one entity, on a side that has some entities.
func (m *model) checkReferences(side ecs.PeerID, e *donburi.Entry, has func(name int32) bool) {
	for _, c := range e.Archetype().ComponentTypes() {
		var fault string
		switch c {
		case cLink, cParent:
			link := donburi.Get[stateLink](e, c)
			fault = referenceFault(targetName(e.World, link.To), link.Name, m.live[link.Name] != nil && has(link.Name))
		case cOwnerAim:
			fault = m.referencesFault(side, e.World, &cOwnerAim.Get(e).References, has)
		case cHolder, cPredictedHolder, cSimulatedHolder, cInitialOnly:
			fault = m.referencesFault(side, e.World, &donburi.Get[modelHolder](e, c).References, has)
		}
		if fault != "" {
			m.t.Fatalf("peer %d, entity %d of peer %d, %s: %s", side, nameOf(e), ecs.Owner(e), modelNames[c], fault)
		}
	}
}

// referencesFault describes the first reference that reads wrongly, or returns "".
func (m *model) referencesFault(side ecs.PeerID, w donburi.World, r *modelReferences, has func(name int32) bool) string {
	write := m.references[r.Write]
	if write == nil || len(write.names) != 1+len(r.Many) {
		return fmt.Sprintf("nobody has written the references %+v", *r)
	}
	read := r.targetsIn(w).Names
	for i, name := range write.names {
		if side == ecs.Nobody && read[i] == name {
			write.accepted[i] = true
		}
		certain := !write.mayBeRefused || side == ecs.Nobody && write.accepted[i]
		if fault := referenceFault(read[i], name, certain && m.live[name] != nil && has(name)); fault != "" {
			return fmt.Sprintf("%s, at index %d of write %d", fault, i, r.Write)
		}
	}
	return ""
}

func referenceFault(read, target int32, mustResolve bool) string {
	switch {
	case read == target, read == 0 && !mustResolve:
		return ""
	case read == 0:
		return fmt.Sprintf("a reference is Null, though its target %d is there", target)
	case read < 0:
		return fmt.Sprintf("a reference to %d is a dead or stray handle", target)
	}
	return fmt.Sprintf("a reference to %d reads as %d", target, read)
}
