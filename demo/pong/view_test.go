package pong

import (
	"slices"
	"strings"
	"testing"

	"github.com/oyako-net/oyako/demo/internal/kit"
)

func TestAnOnlookerIsToldItsPlaceTheWinnerAndWhenItIsAlone(t *testing.T) {
	m := newMatch(t, slow, 1, 2)
	a, b, onlooker := m.Players[0], m.Players[1], m.Join(nil)
	v, c := newView(onlooker.Client), &kit.Canvas{Ghosts: true}
	onlooker.Draw = func() {
		c.Begin(kit.V(800, 600), 1.0/60)
		v.Draw(c)
	}
	shows := func(part string) {
		m.Until(func() bool {
			return slices.ContainsFunc(c.Texts, func(s string) bool { return strings.Contains(s, part) })
		})
	}
	shows("number 1 in the queue")
	hold(b, 1)
	a.Input = newBot(a.Client, 1)
	shows(" wins")
	shows(" plays the winner")
	a.Leave()
	b.Leave()
	shows("Waiting for a rival")
}
