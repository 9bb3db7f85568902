package coop

import (
	"testing"
	"time"

	"github.com/oyako-net/oyako/demo/internal/kit"
	"github.com/oyako-net/oyako/demo/internal/lessontest"
	"github.com/oyako-net/oyako/ecs"
)

func TestTheLessonKeepsItsPromises(t *testing.T) {
	lessontest.Check(t, kit.Games["coop"], map[string]lessontest.Symptom{
		"interpolation": jerkinessOfAFriend,
	})
}

func jerkinessOfAFriend(t *testing.T, flip lessontest.Flip) float64 {
	m := newMatch(t, 1)
	viewer, friend := m.Join(nil), m.Join(nil)
	walker := m.heroOf(friend)
	flip(viewer.Client)
	m.Run(time.Second)
	will.Get(walker).Move = kit.V(1, 0)
	m.Run(time.Second)
	shown, _ := viewer.Entry(ecs.ID(walker))
	return lessontest.Jerkiness(m.Match, viewer, func() vec { return pose.Get(shown).Pos })
}
