package football

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/oyako-net/oyako/components"
	"github.com/oyako-net/oyako/demo/internal/kit"
)

func TestACarDrivesTheWayThatTheStickPointsOnTheScreen(t *testing.T) {
	// The stick points to the left, which on an upright pitch is across it.
	for screen, want := range map[vec]vec{kit.V(844, 390): kit.V(-1, 0), kit.V(390, 844): kit.V(0, -1)} {
		m := newMatch(t, slow, 1, 1)
		p := m.Players[0]
		v, c := newView(p.Client), &kit.Canvas{}
		p.Input = func() { v.Read(&kit.Input{Touch: true, Stick: kit.V(-1, 0)}) }
		p.Draw = func() {
			c.Begin(screen, 1.0/60)
			v.Draw(c)
		}
		m.Until(func() bool { return p.Tick() > match.Get(m.Server.World()).StartsAt })
		m.Run(1400 * time.Millisecond)
		me, _ := p.Mine(car)
		assert.Greater(t, components.Heading(body.Get(me).Angle).Dot(want), float32(0.9), "on a screen of %v", screen)
	}
}
