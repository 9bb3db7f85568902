package replication_test

import (
	"reflect"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication/netsim"
)

// watchGuarantees checks at each of a player's frames in the yard what must hold at every moment.
func watchGuarantees(t *testing.T, p *netsim.Player) {
	type slot struct {
		name      int32
		component donburi.IComponentType
	}
	newest, announced := map[slot]int64{}, map[donburi.Entity]bool{}
	p.OnSpawn(func(e *donburi.Entry) {
		require.False(t, announced[e.Entity()], "OnSpawn was called twice")
		announced[e.Entity()] = true
	})
	p.OnDespawn(func(e *donburi.Entry) {
		require.True(t, announced[e.Entity()], "OnDespawn was called without OnSpawn")
		delete(announced, e.Entity())
	})
	p.Draw = func() {
		entries := entriesWith(p.World(), yName)
		if dropped := p.Stats().Dropped; p.Err != nil || dropped > 0 || len(entries) != len(announced) {
			t.Fatalf("peer %d: error %v, %d datagrams dropped, %d entities, %d announced", p.ID(), p.Err, dropped, len(entries), len(announced))
		}
		for _, e := range entries {
			name := yName.Get(e).N
			for _, c := range e.Archetype().ComponentTypes() {
				age, whole := ageOf(e, c)
				if !whole || age < newest[slot{name, c}] {
					t.Fatalf("peer %d, entity %d of peer %d: %s is %v after write %d", p.ID(), name, ecs.Owner(e),
						modelName(c), modelText(readValue(e, c)), newest[slot{name, c}])
				}
				if age > 0 {
					newest[slot{name, c}] = age
				}
			}
		}
	}
}

// ageOf returns a number that grows with each write to a component, and whether its value is all of one write.
func ageOf(e *donburi.Entry, c donburi.IComponentType) (age int64, whole bool) {
	var s stamped
	whole = true
	switch c {
	case ySpot:
		s = ySpot.Get(e).Stamped
	case yText:
		s = yText.Get(e).Stamped
	case yAim:
		s, age = yAim.Get(e).Stamped, int64(yAim.Get(e).Era)*1e6
	case yHand:
		h := yHand.Get(e)
		s, whole = h.Stamped, (h.Cards == 0 || h.Cards == h.Stamped.Stamp+1) && (h.Bluff == 0 || h.Bluff == h.Stamped.Stamp+2)
	case yLink:
		target, ok := ecs.Entry(e.World, yLink.Get(e).To)
		s, whole = yLink.Get(e).Stamped, !ok || yName.Get(target).N == yLink.Get(e).Name
	default:
		if c.Typ() == reflect.TypeFor[stamped]() {
			s = donburi.GetValue[stamped](e, c)
		}
	}
	return age + int64(s.Stamp), whole && s == stampOf(s.Stamp)
}
