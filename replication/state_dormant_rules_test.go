package replication_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
)

// These tests hold dormancy to what docs/interest.md says of it.

func TestSetDormantHasAnEntityReadThatIsDormantAlready(t *testing.T) {
	w := newTown(t)
	e := w.spawnWell()
	w.water.Get(e).Height = 5
	ecs.SetDormant(e, true)
	assert.Equal(t, level{5}, w.water.GetValue(w.copyOf(e)))
}

func TestAnUnmarkedRemovalDoesNotShowAnotherPlayersSecret(t *testing.T) {
	var secret *donburi.ComponentType[level]
	w := newTown(t, func(w *town) {
		secret = ecs.Component[level](w.game, ecs.Name("Secret"), ecs.ClientSimulated, ecs.OwnerOnly)
	})
	e := w.Server.Spawn(nil, w.well, w.initial)
	w.initial.Get(e).Height = 1
	w.settle()
	e.RemoveComponent(w.initial)

	const password = 1234
	secret.Get(w.Server.Spawn(w.player.Peer(), secret)).Height = password
	w.settle()
	w.player = w.Join(nil)
	assert.NotEqual(t, level{password}, w.initial.GetValue(w.copyOf(e)))
}

func TestSettingADormantEntitysSimulatedComponentIsOnlyAWrite(t *testing.T) {
	for name, dormant := range map[string]bool{"awake": false, "dormant": true} {
		t.Run(name, func(t *testing.T) {
			w := newTown(t)
			e := w.spawnWell(w.initial)
			ecs.SetDormant(e, dormant)
			w.initial.Get(w.copyOf(e)).Height = -1
			w.initial.Set(e, &level{9})
			w.settle()
			w.water.Get(e).Height = 2
			ecs.MarkChanged(e)
			assert.Equal(t, level{-1}, w.initial.GetValue(w.copyOf(e)))
		})
	}
}

func TestASimulatedReferenceBecomesNullWithItsTarget(t *testing.T) {
	for name, dormant := range map[string]bool{"awake": false, "dormant": true} {
		t.Run(name, func(t *testing.T) {
			var aim *donburi.ComponentType[keyRing]
			w := newTown(t, func(w *town) { aim = ecs.Component[keyRing](w.game, ecs.Name("Aim"), ecs.ClientSimulated) })
			e, target := w.spawnWell(aim), w.spawnWell()
			ecs.SetDormant(e, dormant)
			w.settle()
			aim.Get(e).Door = target.Entity()
			ecs.MarkChanged(e)
			w.settle()
			target.Remove()
			w.settle()
			assert.Equal(t, donburi.Null, aim.Get(e).Door)
		})
	}
}
