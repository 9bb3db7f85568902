package arena3d

import (
	"testing"
	"time"

	"github.com/oyako-net/oyako/components"
	"github.com/oyako-net/oyako/demo/internal/kit"
	"github.com/oyako-net/oyako/demo/internal/lessontest"
	"github.com/oyako-net/oyako/demo/internal/shooter"
)

func TestTheLessonKeepsItsPromises(t *testing.T) {
	lessontest.Check(t, kit.Games["arena3d"], map[string]lessontest.Symptom{
		"prediction": secondsUntilAKeyJumps, "interpolation": jerkinessOfARunner, "compensation": damageMissedByAnAimedShot,
	})
}

func secondsUntilAKeyJumps(t *testing.T, flip lessontest.Flip) float64 {
	m := newMatch(t, slow)
	me := m.joinAt("me", kit.V3(0, 0, 9), 60)
	flip(me.Client)
	m.Run(time.Second)
	keys.Get(me.onClient).Jump = true
	return lessontest.SecondsUntil(m.Match, func() bool { return me.pos().Y > 0 })
}

// watchARunner has one player run past another, whose switch is flipped.
func watchARunner(t *testing.T, flip lessontest.Flip) (m match, viewer, runner *testPlayer) {
	m = newMatch(t, slow)
	viewer, runner = m.joinAt("viewer", kit.V3(-3, 0, 4), 60), m.joinAt("runner", kit.V3(-8, 0, 9), 60)
	flip(viewer.Client)
	keys.Get(runner.onClient).Move = components.Vec2{X: 1}
	m.Run(700 * time.Millisecond)
	return m, viewer, runner
}

func jerkinessOfARunner(t *testing.T, flip lessontest.Flip) float64 {
	m, viewer, runner := watchARunner(t, flip)
	return lessontest.Jerkiness(m.Match, viewer.Player, func() kit.Vec { return kit.V(body.Get(viewer.sees(runner.onServer)).Pos.X, 0) })
}

func damageMissedByAnAimedShot(t *testing.T, flip lessontest.Flip) float64 {
	m, viewer, runner := watchARunner(t, flip)
	k := viewer.aimAt(above(body.Get(viewer.sees(runner.onServer)).Pos, chestHeight))
	k.Trigger = true
	m.hold(viewer, k, time.Second)
	return float64(health.Get(runner.onServer).Current - (shooter.FullHealth - bodyDamage))
}
