package platformer

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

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
	c.Camera(kit.V(width/2, height/2), kit.V(width+1.5, height+7.5))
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
	racers := slices.Collect(ecs.All(v.World(), body, racer))
	for _, e := range racers {
		v.drawPlayer(c, e)
	}
	v.drawBursts(c)
	v.drawStandings(c, racers)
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
	c.Text(r.Name, b.Pos.Sub(kit.V(0, 2.1)), 0.48, kit.Center, kit.Fill(colorOf(e)))
	c.Text(strings.Repeat("♥", r.Hearts), b.Pos.Sub(kit.V(0, 1.6)), 0.5, kit.Center, kit.Fill(kit.Red))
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

// drawStandings shows the leaders along the floor, each with a bar that fills toward the win.
func (v *view) drawStandings(c *kit.Canvas, racers []*donburi.Entry) {
	const shown, slot = 5, float32(width) / 5
	slices.SortFunc(racers, func(a, b *donburi.Entry) int {
		return cmp.Or(racer.Get(b).Coins-racer.Get(a).Coins, cmp.Compare(ecs.Owner(a), ecs.Owner(b)))
	})
	if mine := slices.IndexFunc(racers, ecs.IsMine); mine >= shown {
		racers[shown-1] = racers[mine]
	}
	racers = racers[:min(len(racers), shown)]
	c.Text(fmt.Sprintf("First to %d coins", winningCoins), kit.V(width/2, -2.1), 0.6, kit.Center, kit.Fill(kit.Gray))
	for i, e := range racers {
		r, at := racer.Get(e), kit.V(slot*(float32(i)+float32(shown-len(racers))/2)+0.5, height+2.2)
		c.Text(fmt.Sprintf("%.16s", r.Name), at, 0.6, kit.Left, kit.Fill(colorOf(e)))
		c.Text(strconv.Itoa(r.Coins), at.Add(kit.V(slot-1, 0)), 0.7, kit.Right, kit.Fill(kit.White))
		c.RoundRect(at.Add(kit.V(0, 0.5)), kit.V(slot-1, 0.25), 0.12, kit.Fill(kit.Grid))
		c.RoundRect(at.Add(kit.V(0, 0.5)), kit.V((slot-1)*min(float32(r.Coins)/winningCoins, 1), 0.25), 0.12, kit.Fill(colorOf(e)))
		if race.Get(v.World()).Winner == ecs.Owner(e) {
			c.RoundRect(kit.V(width/2-11, 8.5), kit.V(22, 3), 0.5, kit.Fill(kit.Dark).Alpha(0.9))
			c.Text(r.Name+" wins", kit.V(width/2, 10), 1.5, kit.Center, kit.Fill(colorOf(e)).Glow(0.6))
		}
	}
}
