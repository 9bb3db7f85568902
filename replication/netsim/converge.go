package netsim

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/codec/schema"
	"github.com/oyako-net/oyako/internal/ecs/column"
	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// Converge is [Match.TryConverge], and fails the test with the difference and the seed.
func (m *Match) Converge() {
	m.t.Helper()
	if err := m.TryConverge(); err != nil {
		m.t.Fatal(err)
	}
}

// TryConverge stops every system and the players' Input and Draw, lets time pass with the faults
// as they are until each player shows exactly the server's view for it, and then lets the game go on.
// After two minutes it gives up, and returns what still differs; at once if a player's Update has failed.
//
// A ClientSimulated component need only be there, or be within its tolerance if it has one.
func (m *Match) TryConverge() (err error) {
	m.setSystemsOff(true)
	defer m.setSystemsOff(false)
	wait := 2 * time.Second / time.Duration(plan.InstanceOf(m.Server).SendRate) // two snapshots at first
	for deadline := m.Elapsed() + maxWait; m.Elapsed() < deadline; wait += wait / 8 {
		m.Run(wait)
		if m.converged() {
			return nil
		}
		if slices.ContainsFunc(m.Players, func(p *Player) bool { return p.Err != nil }) {
			break
		}
	}
	for i, p := range m.Players {
		if p.Err != nil {
			err = errors.Join(err, fmt.Errorf("player %d of the match: %w; call its Leave or Reconnect first", i+1, p.Err))
		} else if want, got := p.states(); p.ID() == 0 {
			err = errors.Join(err, fmt.Errorf("player %d of the match has not been admitted", i+1))
		} else if lines := differences(want, got); len(lines) > 0 {
			err = errors.Join(err, fmt.Errorf("peer %d:\n\t%s", p.ID(), strings.Join(lines, "\n\t")))
		} else if !plan.Unwrap(m.Server).HasLastSnapshot(uint32(p.ID())) {
			err = errors.Join(err, fmt.Errorf("peer %d has not been sent the last snapshot", p.ID()))
		}
	}
	return fmt.Errorf("the match has not converged; seed %d\n%w", m.opts.Seed, err)
}

func (m *Match) setSystemsOff(off bool) {
	m.systemsOff = off
	plan.InstanceOf(m.Server).SystemsOff = off
	for _, p := range m.Players {
		plan.InstanceOf(p.Client).SystemsOff = off
	}
}

func (m *Match) converged() bool {
	for _, p := range m.Players {
		if p.Err != nil || !plan.Unwrap(m.Server).HasLastSnapshot(uint32(p.ID())) {
			return false
		}
		if want, got := p.states(); !maps.EqualFunc(want, got, entityState.equal) {
			return false
		}
	}
	return true
}

// worldState describes a world's replicated entities, by network id.
type worldState map[uint32]entityState

// entityState describes one entity in a form that can be compared across worlds.
type entityState struct {
	Kind  string
	Owner uint32
	// Values maps each component's name to nil, and each field's name to its value. References are network ids.
	Values map[string]any
	Copies int // how many entities have this id; 0 if none does
}

// states returns what the player should show, and what it does show.
func (p *Player) states() (want, got worldState) {
	server, client := plan.InstanceOf(p.match.Server), plan.InstanceOf(p.Client)
	sees := func(id uint32) bool { return plan.Unwrap(p.match.Server).Sees(client.Self, id) }
	got = stateOf(client, client.Self, func(uint32) bool { return true }, nil)
	return stateOf(server, client.Self, sees, got), got
}

// stateOf describes an instance's world as one peer should have it. A dead-reckoned value that is
// within its tolerance of the one in onClient is replaced by that, so that the two compare equal.
func stateOf(inst *plan.Instance, peer uint32, sees func(id uint32) bool, onClient worldState) worldState {
	env := &schema.Env{FromWire: func(id uint32) uint64 { return uint64(id) }}
	env.ToWire = func(local uint64) uint32 {
		if e, ok := plan.Entry(inst.World, donburi.Entity(local)); ok && plan.MetaOf(e) != nil && sees(plan.MetaOf(e).ID) {
			return plan.MetaOf(e).ID
		}
		return 0
	}
	state := worldState{}
	for _, a := range inst.World.Archetypes() {
		for _, id := range a.Entities() {
			e := inst.World.Entry(id)
			if m := plan.MetaOf(e); m != nil && sees(m.ID) {
				state[m.ID] = entityState{m.Kind.Name, m.Owner, valuesOf(e, m, peer, env, onClient[m.ID].Values), state[m.ID].Copies + 1}
			}
		}
	}
	return state
}

func valuesOf(e *donburi.Entry, m *plan.Meta, peer uint32, env *schema.Env, onClient map[string]any) map[string]any {
	values, role := map[string]any{}, plan.Observer
	if m.Owner == peer {
		role = plan.Owner
	}
	for _, c := range e.Archetype().ComponentTypes() {
		component := m.Instance.Lookup(c).Component
		if component == nil || m.Instance.IsServer && !role.Receives(m.Kind.Specs[component.Index].Audience) {
			continue
		}
		spec := m.Kind.Specs[component.Index]
		values[spec.Name] = nil
		if spec.Authority == plan.Input || spec.Authority == plan.ClientSimulated && spec.Simulate == nil {
			continue
		}
		// The server's value is rounded by the schema that it is sent in. So is a value that the player sends; its others stay exact.
		wireSchema := spec.SchemaFor(role)
		rounding := wireSchema
		if !m.Instance.IsServer && wireSchema != spec.FromOwner {
			rounding = spec.Lossless
		}
		row, value := rounding.NewRow(), column.New(c)
		rounding.Capture(env, column.Get(e, c), row)
		rounding.Apply(env, value, row)
		for _, f := range wireSchema.Fields() {
			values[f.Name] = valueOf(&f, value, spec, onClient[f.Name])
		}
	}
	return values
}

// valueOf returns a field's value: for a dead-reckoned number, its floats, each replaced by the client's if that is close enough.
func valueOf(f *schema.Field, value *schema.Value, spec *plan.ComponentSpec, onClient any) any {
	if spec.Simulate == nil || f.Class == schema.Discrete {
		return f.Value(value).Interface()
	}
	floats := make([]float64, 1, 4)
	if f.Class == schema.Quaternion {
		floats = floats[:4]
	}
	shown, _ := onClient.([]float64)
	for i := range floats {
		// Two tolerances: one from a prediction to what clients compute, and one from that to the server's value.
		floats[i] = f.Float(value, i)
		if shown == nil {
			continue
		}
		diff := floats[i] - shown[i]
		if f.Class == schema.Angle {
			diff = math.Remainder(diff, f.Turn)
		}
		if math.Abs(diff) <= 2*spec.Tolerance {
			floats[i] = shown[i]
		}
	}
	return floats
}
