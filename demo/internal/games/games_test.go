package games

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/demo/internal/kit"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/netsim"
)

// The visitor hammers the keys and the lesson's switches and sliders, while bots come and go.
func TestEveryGameBearsARestlessVisitor(t *testing.T) {
	all := []kit.Key{"KeyW", "KeyA", "KeyS", "KeyD", "KeyE", "KeyQ", "Space", kit.MouseLeft, kit.MouseRight}
	broken := func(x float32) bool { return math.IsNaN(float64(x - x)) }
	for _, g := range All {
		t.Run(g.Name, func(t *testing.T) {
			m, random := netsim.NewMatch(t, g.Rules, nil), rand.New(rand.NewPCG(1, 2))
			g.Host(m.Server)
			visitor, in, canvas := m.Join(nil), &kit.Input{}, &kit.Canvas{Ghosts: true}
			view := g.View(visitor.Client)
			visitor.Input = func() {
				view.Read(in)
				in.JustPressed = nil
			}
			visitor.Draw = func() {
				canvas.Begin(kit.V(800, 600), 1.0/60)
				view.Draw(canvas)
				require.NoError(t, visitor.Err)
				require.False(t, slices.ContainsFunc(canvas.Ops, broken), "at %v", m.Elapsed())
			}
			for turn := range uint64(60) {
				if turn%10 == 0 {
					if len(m.Players) > 2 {
						m.Players[1].Leave()
					}
					bot := m.Join(nil)
					bot.Input = g.Bot(bot.Client, turn)
				}
				in.Down = slices.DeleteFunc(slices.Clone(all), func(kit.Key) bool { return random.IntN(2) == 0 })
				in.JustPressed, in.Mouse = in.Down, canvas.ToWorld(kit.V(800*random.Float32(), 600*random.Float32()))
				visitor.SetDisabled(replication.Technique(random.IntN(int(replication.InputMargin))))
				visitor.Conn.SetConditions(netsim.Conditions{
					RTT: time.Duration(random.IntN(500)) * time.Millisecond, Jitter: time.Duration(random.IntN(100)) * time.Millisecond, Loss: random.Float64() / 2,
				})
				m.Run(500 * time.Millisecond)
			}
			m.Converge()
		})
	}
}
