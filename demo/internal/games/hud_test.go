package games

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/oyako-net/oyako/demo/internal/kit"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/netsim"
)

// hardNames are as long, as wide and as joined as names get.
var hardNames = []string{"Wolfeschlegels", "親子丼親子丼親子丼親子丼親子", "می\u200cخواهم\u200cبروم", "👨\u200d👩\u200d👧\u200d👦 Family"}

// screen is a size of the view, in CSS pixels, and whether it is played by touch.
type screen struct {
	size  kit.Vec
	touch bool
}

// screens has a phone both ways up, whole and with what the browser's bars and the page's footer leave of it.
var screens = []screen{
	{kit.V(390, 844), true}, {kit.V(390, 620), true}, {kit.V(844, 390), true}, {kit.V(844, 300), true},
	{kit.V(390, 620), false}, {kit.V(1280, 720), false},
}

// Bots with hard names play, and the first one's match is drawn on every screen.
func TestEveryHUDFitsEveryScreen(t *testing.T) {
	for _, g := range All {
		t.Run(g.Name, func(t *testing.T) {
			for _, s := range screens {
				t.Run(fmt.Sprintf("%vx%v touch=%v", s.size.X, s.size.Y, s.touch), func(t *testing.T) { checkHUD(t, g, s) })
			}
		})
	}
}

func checkHUD(t *testing.T, g *kit.Game, s screen) {
	admit := func(a replication.Applicant) (replication.Identity, error) {
		return replication.Identity{Name: a.Token}, nil
	}
	m := netsim.NewMatch(t, g.Rules, &netsim.Options{Seed: 1, FrameRate: 20, Server: &replication.ServerOptions{Admit: admit}})
	g.Host(m.Server)
	for i := range min(g.MaxPlayers, 6) {
		p := m.Join(&netsim.PlayerOptions{Client: &replication.ClientOptions{Token: hardNames[i%len(hardNames)]}})
		p.Input = g.Bot(p.Client, uint64(i))
		m.Run(100 * time.Millisecond) // so that they are seated in this order
	}

	me, canvas := m.Players[0], &kit.Canvas{Touch: s.touch}
	view, play := g.View(me.Client), me.Input
	me.Input = func() {
		view.Read(&kit.Input{Touch: s.touch})
		play()
	}
	drawn, firstFault := map[string]bool{}, ""
	me.Draw = func() {
		canvas.Begin(s.size, 1.0/20)
		view.Draw(canvas)
		if firstFault == "" {
			firstFault = layoutFault(canvas)
		}
		for _, text := range canvas.Texts {
			drawn[text] = true
		}
	}
	m.Run(5 * time.Second)
	if !testing.Short() {
		m.Run(25 * time.Second)
	}

	assert.Empty(t, firstFault)
	assert.True(t, drawn[hardNames[0]] && drawn[hardNames[1]], "the first two players are named in full")
	for text := range drawn {
		for _, name := range hardNames {
			start := string([]rune(name)[:3])
			assert.Equal(t, strings.Contains(text, start), strings.Contains(text, name), "%q is cut in %q", name, text)
		}
	}
}

// layoutFault describes the first text of a frame's HUD that is out of place, or returns "".
func layoutFault(c *kit.Canvas) string {
	for i, a := range c.HUD {
		if a.Box.Min.X < 0 || a.Box.Min.Y < 0 || a.Box.Max.X > c.Size.X || a.Box.Max.Y > c.Size.Y {
			return fmt.Sprintf("%v leaves the screen", a)
		}
		if c.UnderTouchControls(a.Box) {
			return fmt.Sprintf("%v lies under the touch controls", a)
		}
		for _, b := range c.HUD[:i] {
			if kit.Overlap(a.Box, b.Box) {
				return fmt.Sprintf("%v overprints %v", a, b)
			}
		}
	}
	return ""
}
