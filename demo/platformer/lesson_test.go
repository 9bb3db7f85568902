package platformer

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/oyako-net/oyako/demo/internal/kit"
	"github.com/oyako-net/oyako/demo/internal/lessontest"
	"github.com/oyako-net/oyako/ecs"
)

func TestTheLessonKeepsItsPromises(t *testing.T) {
	lessontest.Check(t, kit.Games["platformer"], map[string]lessontest.Symptom{
		"prediction": secondsUntilAShotShows,
	})
}

// secondsUntilAShotShows also checks that a jump never waits.
func secondsUntilAShotShows(t *testing.T, flip lessontest.Flip) float64 {
	m := newMatch(t, 1, 1)
	player := m.Players[0]
	flip(player.Client)
	m.Run(time.Second)
	hold(player, Keys{Jump: true})
	untilJump := lessontest.SecondsUntil(m, func() bool { return !body.Get(entityOf(player.World(), player)).Grounded })
	assert.Less(t, untilJump, 0.06)

	hold(player, Keys{Fire: true})
	return lessontest.SecondsUntil(m, func() bool { return len(slices.Collect(ecs.All(player.World(), shot))) > 0 })
}
