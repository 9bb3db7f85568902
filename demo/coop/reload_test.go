package coop

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/oyako-net/oyako/demo/internal/kit"
	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/netsim"
)

func TestAReloadedPageKeepsItsHeroButNotItsSpells(t *testing.T) {
	sameKey := func(replication.Applicant) (replication.Identity, error) {
		return replication.Identity{Key: "Ann"}, nil
	}
	m := match{Match: netsim.NewMatch(t, game, &netsim.Options{Conditions: targetNetwork, Seed: 1, Server: &replication.ServerOptions{Admit: sameKey}}), t: t}
	setUpServer(m.Server)
	spells := func() int { return len(slices.Collect(ecs.All(m.Server.World(), spell))) }

	before := m.Join(nil)
	id := ecs.ID(m.heroOf(before))
	will.Get(m.heroOf(before)).Skill = slash
	m.Until(func() bool { return spells() > 0 })
	before.Leave()
	m.Run(time.Second)
	assert.Zero(t, spells())

	me := m.heroOf(m.Join(nil))
	assert.Equal(t, id, ecs.ID(me))
	onServer, _ := m.Server.Entry(id)
	from := pose.Get(onServer).Pos
	will.Get(me).Move = kit.V(1, 0)
	m.Run(time.Second)
	assert.Greater(t, pose.Get(onServer).Pos.X, from.X+3)
}
