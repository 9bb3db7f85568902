package replication_test

import (
	"fmt"
	"hash/crc32"
	"maps"
	"reflect"
	"slices"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
)

// modelled are the components that the model adds, writes and removes at will.
var modelled = []donburi.IComponentType{
	cPosition, cText, cLink, cHand, cOwnerAim, cScore, cPredicted, cOwnerOnly, cOthersOnly, cFlag, cPosition2D, cPosition3D, cTeam, cParent, cPulse, cDrift,
	cInitialOnly, cThrottled,
	cHolder, cPredictedHolder, cSimulatedHolder,
}

var modelNames = map[donburi.IComponentType]string{
	cPosition: "position", cText: "text", cLink: "link", cHand: "hand", cOwnerAim: "aim", cScore: "score", cPredicted: "predicted", cOwnerOnly: "owner only",
	cOthersOnly: "others only", cFlag: "flag", cPosition2D: "position 2D", cPosition3D: "position 3D", cTeam: "team", cParent: "parent", cPulse: "pulse", cDrift: "drift",
	cInitialOnly: "initial only", cThrottled: "throttled", cPurse: "purse", cFuse: "fuse", cOnServer: "on server", cOnOwner: "on owner", cOnObserver: "on observer",
	cHolder: "holder", cPredictedHolder: "predicted holder", cSimulatedHolder: "simulated holder",
}

// worldState is entities by name, and for each its owner, its kind and its components, as comparable values.
// Shells have no name and go by their negated ids. The metronome is at 0.
type worldState map[int32]map[string]any

// expected returns what a player should have, or with Nobody the server.
func (m *model) expected(viewer ecs.PeerID, has worldState) worldState {
	all, view := worldState{0: {"metronome": *m.metronome()}}, m.view(viewer, has)
	for name, ent := range m.live {
		if view[name] {
			all[name] = m.expect(ent, viewer, view)
		}
	}
	// Not every input arrives, so for what follows from inputs the server is the model.
	for _, e := range entriesWith(m.Server.World(), m.game.shell) {
		all[-int32(ecs.ID(e))] = map[string]any{"owner": ecs.Owner(e), "kind": "shell", "fuse": modelFuse{Dud: true}}
	}
	return all
}

func (m *model) expect(ent *modelEntity, viewer ecs.PeerID, view map[int32]bool) map[string]any {
	owner, other := viewer == ecs.Nobody || viewer == ent.owner, viewer == ecs.Nobody || viewer != ent.owner
	has := map[string]any{"owner": ent.owner}
	if ent.kind != nil {
		has["kind"] = ent.kind.Name()
	}
	if ent.kind == m.game.runner {
		has["purse"] = modelPurse{min(cPurse.Get(ent.entry).Paid, ent.paid)}
		for name, there := range map[string]bool{"input": owner || m.game.predictsOthers, "on server": owner && other, "on owner": !other, "on observer": !owner} {
			if there {
				has[name] = nil
			}
		}
	}
	for c, value := range ent.values {
		if (c == cOwnerOnly || c == cScore && ent.kind == m.game.beacon) && !owner || c == cOthersOnly && !other {
			continue
		}
		switch v := value.(type) {
		case stateHand:
			if !owner {
				v.Cards = 0
			} else if !other {
				v.Bluff = 0
			}
			value = v
		case stateLink:
			value = [...]any{v.Stamped, v.Name, view[v.Name]}
		case modelHolder:
			value = [...]any{v.Stamped, m.expectedTargets(v.References, view)}
		case modelAim:
			value = [...]any{comparableValue(v), m.expectedTargets(v.References, view)}
		case modelPulse:
			value = pulseOf(v.Stamped, m.metronome().Beats.Stamp-v.Beats.Stamp)
		case modelDrift:
			value = modelDrift{v.Stamped, 0, v.X + float32(v.Left)}
		}
		has[modelNames[c]] = comparableValue(value)
	}
	return has
}

func (m *model) stateOf(w donburi.World) worldState {
	all := worldState{0: {"metronome": *m.game.metronome.Get(w)}}
	for _, e := range slices.Concat(entriesWith(w, cName), entriesWith(w, m.game.shell)) {
		name, has := -int32(ecs.ID(e)), map[string]any{"owner": ecs.Owner(e)}
		for _, c := range e.Archetype().ComponentTypes() {
			switch c {
			case cName:
				name = cName.Get(e).N
			case m.game.runner, m.game.beacon, m.game.spark, m.game.shell, m.game.badge, m.game.kite:
				has["kind"] = c.Name()
			case m.game.input:
				has["input"] = nil
			case cLink, cParent:
				link := donburi.GetValue[stateLink](e, c)
				_, resolves := ecs.Entry(w, link.To)
				has[modelNames[c]] = [...]any{link.Stamped, link.Name, resolves}
			case cInitialOnly, cHolder, cPredictedHolder, cSimulatedHolder:
				holder := donburi.Get[modelHolder](e, c)
				has[modelNames[c]] = [...]any{holder.Stamped, holder.References.targetsIn(w)}
			case cOwnerAim:
				aim := cOwnerAim.GetValue(e)
				has[modelNames[c]] = [...]any{comparableValue(aim), aim.References.targetsIn(w)}
			default:
				if modelNames[c] != "" {
					has[modelNames[c]] = comparableValue(readValue(e, c))
				}
			}
		}
		if all[name] != nil {
			has["copies"] = "several"
		}
		all[name] = has
	}
	return all
}

func readValue(e *donburi.Entry, c donburi.IComponentType) any {
	if c.Typ() == cFlag.Typ() {
		return nil
	}
	return reflect.NewAt(c.Typ(), e.Component(c)).Elem().Interface()
}

func comparableValue(value any) any {
	switch v := value.(type) {
	case stateText:
		return [...]any{v.Stamped, v.Line, len(v.Data), crc32.ChecksumIEEE(v.Data)}
	case modelAim:
		return [...]any{v.ServerStamp, v.Stamped, len(v.Data), crc32.ChecksumIEEE(v.Data)}
	}
	return value
}

// differences lists where the first side that departs from the model does so.
// The server must also have had an input from each player, for a tick after firstTick.
func (m *model) differences(firstTick int64) []string {
	lines := append(m.differencesOf(ecs.Nobody, m.Server.World()), m.trapDifferences(ecs.Nobody, m.Server.World())...)
	for _, p := range m.Players {
		switch {
		case len(lines) > 0:
		case p.ID() == ecs.Nobody:
			lines = []string{"a player has not been admitted"}
		case p.Level() != m.Server.Level():
			lines = []string{fmt.Sprintf("peer %d is in %q, not %q", p.ID(), p.Level(), m.Server.Level())}
		case !m.tills[p.ID()].settledAfter(firstTick):
			lines = []string{fmt.Sprintf("the inputs of peer %d do not arrive", p.ID())}
		case m.uncountedLosses(p) > 0:
			lines = []string{fmt.Sprintf("peer %d has lost %d inputs that Stats does not count", p.ID(), m.uncountedLosses(p))}
		default:
			lines = append(m.differencesOf(p.ID(), p.World()), m.trapDifferences(p.ID(), p.World())...)
		}
	}
	return lines
}

func (m *model) differencesOf(viewer ecs.PeerID, w donburi.World) (lines []string) {
	got := m.stateOf(w)
	want := m.expected(viewer, got)
	either := maps.Clone(want)
	maps.Copy(either, got)
	for _, name := range slices.Sorted(maps.Keys(either)) {
		if !maps.Equal(want[name], got[name]) && len(lines) < maxModelLines {
			lines = append(lines, fmt.Sprintf("peer %d, entity %d:\n has  %v\n want %v", viewer, name, got[name], want[name]))
		}
	}
	return lines
}

const maxModelLines = 4
