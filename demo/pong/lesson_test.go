package pong

import (
	"testing"
	"time"

	"github.com/oyako-net/oyako/demo/internal/kit"
	"github.com/oyako-net/oyako/demo/internal/lessontest"
)

func TestTheLessonKeepsItsPromises(t *testing.T) {
	lessontest.Check(t, kit.Games["pong"], map[string]lessontest.Symptom{
		"prediction": secondsUntilAKeyMoves,
	})
}

func secondsUntilAKeyMoves(t *testing.T, flip lessontest.Flip) float64 {
	m := newMatch(t, slow, 1, 2)
	player := m.Players[0]
	flip(player.Client)
	m.Run(time.Second)
	mine, _ := player.Mine(paddle)
	hold(player, 1)
	return lessontest.SecondsUntil(m, func() bool { return paddle.Get(mine).Y > 0 })
}
