package hierarchy_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/yohamta/donburi"
	"github.com/yohamta/donburi/features/transform"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication/netsim"
	"github.com/oyako-net/oyako/systems"
)

type Keys struct {
	Use bool `net:"pressed"`
}

// heroRig is a rig with a predicted hero, for whom a shared system does something at each press of Use.
type heroRig struct {
	*rig
	keys       *donburi.ComponentType[Keys]
	hero, item donburi.IComponentType // both are predicted
	boat       donburi.IComponentType

	player       *netsim.Player
	me, onServer *donburi.Entry
}

func newHeroRig(t *testing.T, use func(*heroRig, *ecs.Tick, *donburi.Entry)) *heroRig {
	r := &heroRig{rig: newRig(t)}
	r.keys, r.boat = ecs.Input[Keys](r.Game), ecs.Tag(r.Game, "boat")
	r.hero = ecs.Kind(r.Game, "hero", ecs.Has(r.keys), ecs.With(r.place, ecs.Predicted))
	r.item = ecs.Kind(r.Game, "item", ecs.With(r.place, ecs.Predicted))
	r.AddSystem(func(t *ecs.Tick) {
		for e := range t.Each(r.place, r.keys) {
			if r.keys.Get(e).Use {
				use(r, t, e)
			}
		}
	})
	r.player = r.start(far)
	r.spawn(100, nil, r.boat)
	r.onServer = r.spawnFor(r.player, r.hero)
	r.place.Get(r.onServer).LocalPosition.X = 7
	r.me = r.await(r.player, r.onServer)
	r.Run(time.Second)
	return r
}

// use presses Use, and waits for less than the server could take to answer.
func (r *heroRig) use() {
	r.keys.Get(r.me).Use = true
	r.Run(40 * time.Millisecond)
}

func (r *heroRig) requireSameHierarchy() {
	r.t.Helper()
	r.Run(time.Second)
	require.Equal(r.t, nodesOf(r.Server.World()), nodesOf(r.player.World()))
}

func boardOrLeave(r *heroRig, t *ecs.Tick, hero *donburi.Entry) {
	if _, aboard := transform.GetParent(hero); aboard {
		transform.RemoveParent(hero, true)
		return
	}
	for boat := range t.All(r.boat) {
		transform.AppendChild(boat, hero, true)
	}
}

func TestASharedSystemChangesAParentAtOnce(t *testing.T) {
	r := newHeroRig(t, boardOrLeave)
	r.staysAt(r.player, r.me, 7)
	corrections := r.player.Stats().Corrections
	for _, want := range []bool{true, false, true} {
		r.use()
		_, aboard := transform.GetParent(r.me)
		assert.Equal(t, want, aboard)
		r.requireSameHierarchy()
	}
	assert.Equal(t, corrections, r.player.Stats().Corrections)
}

func TestAPlayerBoardsWhileItsParentIsRemoved(t *testing.T) {
	for wait := time.Duration(0); wait < 200*time.Millisecond; wait += 16 * time.Millisecond {
		r := newHeroRig(t, boardOrLeave)
		raft := r.spawn(50, nil)
		transform.AppendChild(raft, r.onServer, true)
		r.requireSameHierarchy()
		r.keys.Get(r.me).Use = true
		r.Run(wait)
		raft.Remove()
		r.requireSameHierarchy()
	}
}

func TestAReplaySpawnsAChildAgain(t *testing.T) {
	r := newHeroRig(t, func(r *heroRig, t *ecs.Tick, hero *donburi.Entry) {
		if _, has := transform.FindChildWithComponent(hero, r.item); !has {
			transform.AppendChild(hero, systems.SpawnPredicted(t, hero, r.item), false)
		}
	})
	r.place.Get(r.onServer).LocalPosition.Y++ // the client corrects this after it has predicted the spawn
	r.use()
	eachFrame(r.player, func() {
		children, _ := transform.GetChildren(r.me)
		require.Len(t, children, 1)
	})
	r.requireSameHierarchy()
}

func TestAPredictedDespawnLeavesNoPointerToIt(t *testing.T) {
	for _, serverAgrees := range []bool{true, false} {
		r := newHeroRig(t, func(r *heroRig, t *ecs.Tick, _ *donburi.Entry) {
			for e := range t.Each(r.item) {
				if serverAgrees || !t.IsServer() {
					t.Despawn(e)
				}
			}
		})
		item := r.spawnFor(r.player, r.item)
		transform.AppendChild(r.onServer, item, false)
		gem := r.spawn(1, item)
		shown, shownGem := r.await(r.player, item), r.await(r.player, gem)
		label := addLabel(shown)
		r.Run(time.Second)
		r.staysAt(r.player, label, 7)
		r.staysAt(r.player, shownGem, 8)

		r.use()
		children, _ := transform.GetChildren(r.me)
		assert.Empty(t, children)
		r.Run(time.Second)
		_, attached := transform.GetParent(label)
		assert.Equal(t, !serverAgrees, attached)
		assert.Equal(t, nodesOf(r.Server.World())[ecs.ID(gem)], nodesOf(r.player.World())[ecs.ID(gem)])
		assert.Equal(t, nodesOf(r.Server.World())[ecs.ID(r.me)], nodesOf(r.player.World())[ecs.ID(r.me)])
	}
}
