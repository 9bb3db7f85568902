package football

import (
	"fmt"
	"strconv"

	"github.com/oyako-net/oyako/demo/internal/kit"
	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
)

var (
	teamColors = [2]kit.Color{kit.Cyan, kit.Orange}
	teamNames  = [2]string{"Blue", "Orange"}
)

// view reads a person's input and draws the game.
type view struct {
	*replication.Client

	// As in the last frame.
	ballVel vec
	phase   Phase
	count   int64
}

func newView(c *replication.Client) kit.View { return &view{Client: c} }

func (v *view) Read(in *kit.Input) {
	if me, ok := v.Mine(controls); ok {
		controls.SetValue(me, Controls{Throttle: -in.Arrows().Y, Steer: in.Arrows().X, Boost: in.Held("Space")})
	}
}

func (v *view) Draw(c *kit.Canvas) {
	c.Camera(kit.V(0, -0.5), kit.V(halfLength+goalDepth+1, halfWidth+5).Scale(2))
	m := *match.Get(v.World())
	drawPitch(c)
	for e := range ecs.All(v.World(), car) {
		v.drawCar(c, e)
	}
	for e := range ecs.All(v.World(), ball) {
		v.drawBall(c, e)
	}
	drawScore(c, m)
	v.drawBanner(c, m)
	v.playSounds(c, m)
}

func drawScore(c *kit.Canvas, m Match) {
	const y = -halfWidth - 2
	seconds := (m.TicksLeft + tickRate - 1) / tickRate
	c.Text(fmt.Sprintf("%d:%02d", seconds/60, seconds%60), kit.V(0, y), 1.6, kit.Center, kit.Fill(kit.White))
	for team, x := range [2]float32{-5, 5} {
		c.Text(strconv.Itoa(int(m.Goals[team])), kit.V(x, y), 2.6, kit.Center, kit.Fill(teamColors[team]))
	}
}

// countLeft returns the whole seconds until play starts, or 0.
func (v *view) countLeft(m Match) int64 { return max(m.StartsAt-v.Tick()+tickRate-1, 0) / tickRate }

func (v *view) drawBanner(c *kit.Canvas, m Match) {
	banner := func(text string, size float32, color kit.Color) {
		c.Text(text, kit.V(0, -9), size, kit.Center, kit.Fill(color).Glow(0.8))
	}
	switch count := v.countLeft(m); {
	case c.Replay:
		c.Text("Replay. Enter skips it.", kit.V(0, halfWidth+1.6), 1.3, kit.Center, kit.Fill(kit.Yellow))
	case m.WaitingFor != "":
		banner("Paused for "+m.WaitingFor, 2.4, kit.White)
	case count > 0:
		banner(strconv.FormatInt(count, 10), 6, kit.White)
	case m.Phase == replaying:
		banner("Get ready", 2.4, kit.Gray)
	case m.Phase == scored:
		banner("Goal!", 5, teamColors[m.Scorer])
	case m.Phase == fullTime && m.Goals[0] == m.Goals[1]:
		banner("A draw", 4, kit.White)
	case m.Phase == fullTime && m.Goals[0] > m.Goals[1]:
		banner(teamNames[0]+" wins", 4, teamColors[0])
	case m.Phase == fullTime:
		banner(teamNames[1]+" wins", 4, teamColors[1])
	}
}

func (v *view) playSounds(c *kit.Canvas, m Match) {
	ballVel, count := ballIn(v.World()).Vel, v.countLeft(m)
	switch kick := ballVel.Sub(v.ballVel).Len(); {
	case m.Phase != playing && v.phase == playing:
		c.Play(kit.Score, 0.8)
	case count != v.count:
		c.Play(kit.Hit, 0.5)
	case kick > 3 && count == 0:
		c.Play(kit.Bounce, kick/boostSpeed)
	}
	v.ballVel, v.phase, v.count = ballVel, m.Phase, count
}
