package netsim

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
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
	m.pause(true)
	defer m.pause(false)
	server := plan.InstanceOf(m.Server)
	for wait, began := 2*time.Second/time.Duration(server.SendRate), m.Elapsed(); m.Elapsed()-began < patience; wait += wait / 8 {
		if m.Run(wait); m.agrees() {
			return nil
		}
		if slices.ContainsFunc(m.Players, (*Player).failed) {
			break
		}
	}
	for i, p := range m.Players {
		if p.Err != nil {
			err = errors.Join(err, fmt.Errorf("player %d of the match: %w; call its Leave or Reconnect first", i+1, p.Err))
		} else if want, got := p.views(); p.ID() == 0 {
			err = errors.Join(err, fmt.Errorf("player %d of the match has not been admitted", i+1))
		} else if lines := differences(want, got); len(lines) > 0 {
			err = errors.Join(err, fmt.Errorf("peer %d:\n\t%s", p.ID(), strings.Join(lines, "\n\t")))
		} else if !plan.Unwrap(m.Server).Serves(uint32(p.ID())) {
			err = errors.Join(err, fmt.Errorf("peer %d has not been sent the last snapshot", p.ID()))
		}
	}
	return fmt.Errorf("the match has not converged; seed %d\n%w", m.opts.Seed, err)
}

func (p *Player) failed() bool { return p.Err != nil }

func (m *Match) pause(paused bool) {
	m.paused, plan.InstanceOf(m.Server).Paused = paused, paused
	for _, p := range m.Players {
		plan.InstanceOf(p.Client).Paused = paused
	}
}

var comparison = []cmp.Option{cmpopts.EquateNaNs(), cmpopts.EquateEmpty(), cmp.Exporter(func(reflect.Type) bool { return true })}

func (m *Match) agrees() bool {
	for _, p := range m.Players {
		if p.Err != nil || !plan.Unwrap(m.Server).Serves(uint32(p.ID())) {
			return false
		}
		if want, got := p.views(); len(want) != len(got) || !reflect.DeepEqual(want, got) && !cmp.Equal(want, got, comparison...) {
			return false
		}
	}
	return true
}

// view is replicated entities by network id.
type view map[uint32]entity

type entity struct {
	Kind  string
	Owner uint32
	// Values holds each component's name, with nil, and each field's, with its value. References are network ids.
	Values map[string]any
	Copies int
}

// views returns what the player should show, and what it does.
func (p *Player) views() (want, got view) {
	server, client := plan.InstanceOf(p.match.Server), plan.InstanceOf(p.Client)
	sees := func(id uint32) bool { return plan.Unwrap(p.match.Server).Sees(client.Self, id) }
	got = look(client, client.Self, func(uint32) bool { return true }, nil)
	return look(server, client.Self, sees, got), got
}

// look describes a side's world as one peer is to have it. Where a value may be off a little, it takes the one from near.
func look(site *plan.Instance, peer uint32, sees func(id uint32) bool, near view) view {
	env := &schema.Env{FromWire: func(id uint32) uint64 { return uint64(id) }}
	env.ToWire = func(local uint64) uint32 {
		if e, ok := plan.Entry(site.World, donburi.Entity(local)); ok && plan.MetaOf(e) != nil && sees(plan.MetaOf(e).ID) {
			return plan.MetaOf(e).ID
		}
		return 0
	}
	v := view{}
	for _, a := range site.World.Archetypes() {
		for _, id := range a.Entities() {
			e := site.World.Entry(id)
			if m := plan.MetaOf(e); m != nil && sees(m.ID) {
				v[m.ID] = entity{m.Kind.Name, m.Owner, valuesOf(e, m, peer, env, near[m.ID].Values), v[m.ID].Copies + 1}
			}
		}
	}
	return v
}

func valuesOf(e *donburi.Entry, m *plan.Meta, peer uint32, env *schema.Env, near map[string]any) map[string]any {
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
		if values[spec.Name] = nil; spec.Authority == plan.Input || spec.Authority == plan.Simulated && spec.Simulate == nil {
			continue
		}
		// The server's value goes through what the player is sent, and the player's through what loses nothing.
		form := spec.SchemaFor(role)
		through := form
		if !m.Instance.IsServer && form != spec.FromOwner {
			through = spec.Lossless
		}
		row, value := through.NewRow(), column.New(c)
		through.Capture(env, column.Get(e, c), row)
		through.Apply(env, value, row)
		for _, f := range form.Fields() {
			values[f.Name] = valueOf(&f, value, spec, near[f.Name])
		}
	}
	return values
}

func valueOf(f *schema.Field, value *schema.Value, spec *plan.ComponentSpec, near any) any {
	if spec.Simulate == nil || f.Class == schema.Discrete {
		return f.Value(value).Interface()
	}
	floats := make([]float64, 1, 4)
	if f.Class == schema.Quaternion {
		floats = floats[:4]
	}
	shown, _ := near.([]float64)
	for i := range floats {
		// A prediction may be a tolerance from what clients compute, and that a tolerance from the truth.
		floats[i] = f.Float(value, i)
		if shown == nil {
			continue
		}
		miss := floats[i] - shown[i]
		if f.Class == schema.Angle {
			miss = math.Remainder(miss, f.Turn)
		}
		if math.Abs(miss) <= 2*spec.Tolerance {
			floats[i] = shown[i]
		}
	}
	return floats
}
