// Package lessontest proves, on a simulated network, that each switch of a game's lesson does what its text says.
package lessontest

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/demo/internal/kit"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/netsim"
)

// Flip moves a switch away from its default on one client, as the page does. Other techniques may be off beside it.
type Flip func(c *replication.Client, alsoOff ...replication.Technique)

// A Symptom plays a short scene, and measures how much there is of what a switch's text promises.
type Symptom func(t *testing.T, flip Flip) float64

// Check requires each switch of a game's lesson to more than double its symptom. Ghosts need none: they must add to the drawing.
func Check(t *testing.T, game *kit.Game, symptoms map[string]Symptom) {
	for _, s := range game.Lesson {
		t.Run(s.Name, func(t *testing.T) {
			if s.Name == "ghosts" {
				checkGhosts(t, game)
				return
			}
			require.Contains(t, symptoms, s.Name, "nothing proves %q", s.Effect)
			usual := symptoms[s.Name](t, flipOf(t, ""))
			flipped := symptoms[s.Name](t, flipOf(t, s.Name))
			t.Logf("%.3f as usual, and %.3f when flipped", usual, flipped)
			assert.Greater(t, flipped, 2*usual, s.Effect)
		})
	}
}

// flipOf returns the Flip of the switch with a name, or for "" one that leaves the switch alone.
func flipOf(t *testing.T, name string) Flip {
	return func(c *replication.Client, alsoOff ...replication.Technique) {
		off := kit.Techniques[name]
		for _, technique := range alsoOff {
			off |= technique
		}
		c.SetDisabled(off)
		if name == "delay" {
			require.NoError(t, c.SetInputDelay(replication.InputDelay{Min: 8}))
		}
	}
}

func checkGhosts(t *testing.T, game *kit.Game) {
	m := netsim.NewMatch(t, game.Rules, &netsim.Options{Seed: 1})
	game.Host(m.Server)
	viewer := m.Join(nil)
	m.Join(nil)
	m.Run(6 * time.Second)
	drawn := func(ghosts bool) int {
		canvas := &kit.Canvas{Ghosts: ghosts}
		canvas.Begin(kit.V(800, 600), 0)
		game.View(viewer.Client).Draw(canvas)
		return len(canvas.Scene.AppendTo(canvas.Ops))
	}
	assert.Greater(t, drawn(true), drawn(false))
}

// SecondsUntil plays until something holds, and returns how long that took.
func SecondsUntil(m *netsim.Match, holds func() bool) float64 {
	start := m.Elapsed()
	m.Until(holds)
	return (m.Elapsed() - start).Seconds()
}

// Jerkiness plays for half a second, and returns the share of a viewer's frames in which a moving thing stood still.
func Jerkiness(m *netsim.Match, viewer *netsim.Player, position func() kit.Vec) float64 {
	var frames, still float64
	last := position()
	viewer.Draw = func() {
		frames++
		if position() == last {
			still++
		}
		last = position()
	}
	m.Run(time.Second / 2)
	viewer.Draw = nil
	return still / frames
}
