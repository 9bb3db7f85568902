package coop

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/oyako-net/oyako/demo/internal/kit"
)

func TestAButtonAloneHitsTheNearestEnemyAndTheStickOverrulesThat(t *testing.T) {
	m := newMatch(t, 1)
	p := m.Join(nil)
	v, in := newView(p.Client), &kit.Input{Touch: true, Down: []kit.Key{"KeyE"}}
	p.Input = func() { v.Read(in) }
	m.Until(func() bool {
		me, ok := p.Mine(hero)
		return ok && badge.Get(me).Hits > 0
	})

	me, _ := p.Mine(hero)
	v.Read(&kit.Input{Touch: true, Aim: kit.V(0, -0.5)})
	assert.Equal(t, pose.Get(me).Pos.Add(kit.V(0, -touchAimDistance)), will.Get(me).Aim)
}
