package platformer

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/oyako-net/oyako/demo/internal/kit"
)

func TestTheLastPlayerSeesItselfInTheStandingsAndTheWinner(t *testing.T) {
	m := newMatch(t, 1, 6)
	for _, p := range m.Players {
		racer.Get(entityOf(m.Server.World(), p)).Coins = 10
	}
	last := m.Join(nil)
	v, c := newView(last.Client), &kit.Canvas{Ghosts: true}
	last.Draw = func() {
		c.Begin(kit.V(800, 600), 1.0/60)
		v.Draw(c)
	}
	m.Run(time.Second)
	assert.Equal(t, []string{"", "10", "", "0"}, c.Texts[len(c.Texts)-4:])

	*racer.Get(entityOf(m.Server.World(), m.Players[3])) = Racer{Name: "Ann", Coins: winningCoins, Hearts: 1}
	m.Until(func() bool { return slices.Contains(c.Texts, "Ann wins") })
}
