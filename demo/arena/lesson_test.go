package arena

import (
	"testing"
	"time"

	"github.com/oyako-net/oyako/demo/internal/kit"
	"github.com/oyako-net/oyako/demo/internal/lessontest"
)

func TestTheLessonKeepsItsPromises(t *testing.T) {
	lessontest.Check(t, kit.Games["arena"], map[string]lessontest.Symptom{
		"prediction": secondsUntilAKeyMoves, "interpolation": jerkinessOfARunner, "compensation": healthAfterTwoAimedShots,
	})
}

func secondsUntilAKeyMoves(t *testing.T, flip lessontest.Flip) float64 {
	m := newMatch(t, slow)
	runner := m.joinAt("runner", kit.V(18, 6))
	flip(runner.Client)
	m.Run(time.Second)
	keys.Get(runner.onClient).Move = kit.V(1, 0)
	return lessontest.SecondsUntil(m.Match, func() bool { return body.Get(runner.onClient).Pos.X > 18 })
}

func jerkinessOfARunner(t *testing.T, flip lessontest.Flip) float64 {
	m := newMatch(t, slow)
	viewer, runner := m.joinAt("viewer", kit.V(17, 0)), m.joinAt("runner", kit.V(21, -6))
	flip(viewer.Client)
	keys.Get(runner.onClient).Move = kit.V(0, 1)
	m.Run(700 * time.Millisecond)
	return lessontest.Jerkiness(m.Match, viewer.Player, func() vec { return body.Get(viewer.sees(runner)).Pos })
}

// healthAfterTwoAimedShots returns how much more health a running target has than two hits would leave it.
func healthAfterTwoAimedShots(t *testing.T, flip lessontest.Flip) float64 {
	m := newMatch(t, slow)
	shooter, target := m.joinAt("shooter", kit.V(17, 0)), m.joinAt("target", kit.V(21, -6))
	flip(shooter.Client)
	shooter.Input = func() {
		aim.Get(shooter.onClient).Angle = body.Get(shooter.sees(target)).Pos.Sub(body.Get(shooter.onClient).Pos).Angle()
	}
	keys.Get(target.onClient).Move = kit.V(0, 1)
	m.Run(700 * time.Millisecond)
	m.hold(shooter, Keys{Rifle: true}, 300*time.Millisecond)
	m.Run(300 * time.Millisecond)
	return float64(health.Get(target.onServer).Current - (fullHealth - 2*rifleDamage))
}
