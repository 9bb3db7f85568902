package arena

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/oyako-net/oyako/demo/internal/kit"
)

func TestTheViewPlaysAndTellsOfAKill(t *testing.T) {
	m := newMatch(t, slow)
	me, victim := m.joinAt("me", kit.V(0, 12)), m.joinAt("victim", kit.V(-6, 12))
	v, canvas := newView(me.Client), &kit.Canvas{Ghosts: true}
	me.Input = func() { v.Read(&kit.Input{Down: []kit.Key{kit.MouseLeft}, Mouse: body.Get(me.sees(victim)).Pos}) }
	me.Draw = func() {
		canvas.Begin(kit.V(800, 600), 1.0/tickRate)
		v.Draw(canvas)
	}
	m.Run(2 * time.Second)

	// The damage, the table with its leader first, the feed, the player's health, and the name over it.
	assert.Equal(t, []string{"17", "PLAYER", "K   D", "me", "1   0", "victim", "0   1", "victim", "me", "100", "me"}, canvas.Texts[len(canvas.Texts)-11:])
}
