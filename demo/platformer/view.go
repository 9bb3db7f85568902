package platformer

import (
	"slices"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/components"
	"github.com/oyako-net/oyako/demo/internal/kit"
	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/systems"
)

const burstSeconds = 0.4

// burst is a ring of sparks, and the time at which it began.
type burst struct {
	at    vec
	color kit.Color
	time  float32
}

// view reads a person's input and draws the game.
type view struct {
	*replication.Client
	// One value for each entity, in the last frame and in this one. A change starts a burst or a sound.
	// The value is 1 for a shot, a coin that is present or a monster that is up, and SafeUntil for a player.
	previous, current map[donburi.Entity]int64
	bursts            []burst
	me                Body // this player's body in the last frame
	camera            vec  // the middle of what is shown; zero before the first frame
}

func newView(c *replication.Client) kit.View {
	return &view{Client: c, previous: map[donburi.Entity]int64{}, current: map[donburi.Entity]int64{}}
}

func (v *view) Read(in *kit.Input) {
	if me, ok := v.Mine(keys); ok {
		keys.SetValue(me, Keys{Run: in.Arrows().X, Jump: in.Held("Space", "KeyW", "ArrowUp"), Fire: in.Held("KeyF", kit.MouseLeft)})
	}
}

func (v *view) Draw(c *kit.Canvas) {
	v.previous, v.current = v.current, v.previous
	clear(v.current)
	racers := slices.Collect(ecs.All(v.World(), body, racer))
	table := newStandings(c.Size.X, racers)
	area := c.FreeArea()
	area.Min.Y += table.height()
	v.aimCamera(c, area)

	drawLevel(c)
	for e := range ecs.All(v.World(), coin) {
		it := coin.Get(e)
		if it.From <= v.Tick() {
			drawCoin(c, it.Pos)
			v.current[e.Entity()] = 1
		} else if v.previous[e.Entity()] == 1 {
			v.addBurst(c, it.Pos, kit.Yellow, kit.Pickup)
		}
	}
	for e := range ecs.All(v.World(), monster) {
		m := *monster.Get(e)
		drawMonster(c, m)
		if m.Down == 0 {
			v.current[e.Entity()] = 1
		} else if v.previous[e.Entity()] == 1 {
			v.addBurst(c, m.feet(), kit.Red, kit.Hit)
		}
	}
	for e := range ecs.All(v.World(), shot) {
		s := shot.Get(e)
		c.Line(s.Pos, s.Pos.Sub(s.Vel.Scale(0.02)), kit.Stroke(colorOf(e), shotRadius).Glow(0.4))
		v.current[e.Entity()] = 1
		if v.previous[e.Entity()] == 0 {
			c.Play(kit.Shot, v.loudness(s.Pos)/2)
		}
	}
	for _, e := range racers {
		v.drawPlayer(c, e)
	}
	v.drawBursts(c)

	c.Screen()
	c.KeepClear(vec{}, kit.V(c.Size.X, table.height()))
	v.drawWinner(c, area, racers)
	v.drawNames(c, racers)
	table.draw(c)
}

func colorOf(e *donburi.Entry) kit.Color {
	if ecs.IsMine(e) {
		return kit.Yellow
	}
	return kit.PlayerColor(ecs.Owner(e))
}

func (v *view) drawPlayer(c *kit.Canvas, e *donburi.Entry) {
	b, r, alpha := *body.Get(e), racer.Get(e), float32(1)
	if v.Tick() < r.SafeUntil {
		alpha = 0.55 + 0.35*sin(30*c.Time)
	}
	drawRacer(c, b, colorOf(e), alpha)
	if c.Ghosts && !ecs.IsMine(e) {
		at := hitboxAt(systems.Confirmed(v.Client, e, body).Pos)
		c.RoundRect(at.Min, at.Max.Sub(at.Min), 0.3, kit.Ghost(0.05))
	}
	if was, ok := v.previous[e.Entity()]; ok && was != r.SafeUntil {
		v.addBurst(c, b.Pos.Sub(kit.V(0, 0.6)), kit.Red, kit.Hurt)
	}
	v.current[e.Entity()] = r.SafeUntil
	if ecs.IsMine(e) {
		if v.me.Grounded && !b.Grounded && keys.Get(e).Jump {
			c.Play(kit.Jump, 0.4)
		}
		v.me = b
	}
}

func (v *view) loudness(at vec) float32 { return 1 - at.Sub(v.me.Pos).Len()/16 }

func (v *view) addBurst(c *kit.Canvas, at vec, color kit.Color, sound kit.Sound) {
	v.bursts = append(v.bursts, burst{at, color, c.Time})
	c.Play(sound, v.loudness(at))
}

func (v *view) drawBursts(c *kit.Canvas) {
	v.bursts = slices.DeleteFunc(v.bursts, func(b burst) bool { return c.Time > b.time+burstSeconds })
	for _, b := range v.bursts {
		age := (c.Time - b.time) / burstSeconds
		for spark := range 9 {
			out := components.Heading(0.7 * float32(spark))
			c.Line(b.at.Add(out.Scale(0.2+1.3*age)), b.at.Add(out.Scale(0.7+0.9*age)), kit.Stroke(b.color, 0.12).Alpha(1-age))
		}
	}
}
