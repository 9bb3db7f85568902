package arena

import (
	"math"
	"math/rand/v2"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/demo/internal/kit"
	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/systems"
)

// window is the least that the screen shows.
var window = kit.V(28, 21)

type view struct {
	*kit.Canvas
	client *replication.Client
	world  donburi.World

	camera, mouse vec
	cues          []cue   // effects that await the next frame
	clips         []clip  // animations under way
	feed          []entry // newest last
	killer        Mention
	// Each of these is set to 1 by an effect, and decays.
	shake, pain, marker float32
	recoil, flash       map[ecs.PeerID]float32
}

func newView(c *replication.Client) kit.View {
	v := &view{client: c, world: c.World(), recoil: map[ecs.PeerID]float32{}, flash: map[ecs.PeerID]float32{}}
	watching.Get(v.world).show = func(who *donburi.Entry, fx Effect) { v.cues = append(v.cues, cue{fx, who.Entity()}) }
	kills.On(c, func(_ *ecs.Tick, m ecs.Received[Kill]) { v.report(m.Value) })
	return v
}

func (v *view) Read(in *kit.Input) {
	v.mouse = in.Mouse
	if me, ok := v.client.Mine(player); ok {
		keys.SetValue(me, Keys{
			Move:   in.Arrows(),
			Rifle:  in.Held(kit.MouseLeft),
			Rocket: in.Pressed(kit.MouseRight, "Space"),
			Use:    in.Pressed("KeyE"),
		})
		aim.Get(me).Angle = in.Mouse.Sub(body.Get(me).Pos).Angle()
	}
}

func (v *view) Draw(c *kit.Canvas) {
	v.Canvas = c
	pointer := c.ToScreen(v.mouse)
	me, joined := v.client.Mine(player)
	shown := kit.V(2*halfWidth+4, 2*halfHeight+4) // a spectator sees all
	if joined {
		shown = window
		v.follow(body.Get(me).Pos)
	}
	v.decay()
	v.Camera(v.camera.Add(kit.V(rand.Float32()-0.5, rand.Float32()-0.5).Scale(v.shake*v.shake*0.7)), shown)
	v.startClips()

	v.drawFloor()
	v.each(pickup, v.drawPickup)
	v.each(door, v.drawDoor)
	v.drawWalls()
	v.each(crate, v.drawCrate)
	v.each(flight, v.drawRocket)
	v.each(player, v.drawPlayer)
	v.playClips()
	if v.Ghosts {
		v.drawGhosts()
	}
	v.Screen()
	if joined {
		v.drawHUD(me, pointer)
	} else {
		v.drawTable(v.Size)
		v.drawFeed()
	}
}

func (v *view) each(c donburi.IComponentType, draw func(*donburi.Entry)) {
	for e := range ecs.All(v.world, c) {
		draw(e)
	}
}

// follow eases the camera after a point, but shows little of what lies outside the walls.
func (v *view) follow(p vec) {
	shown := v.Size.Scale(0.5 / min(v.Size.X/window.X, v.Size.Y/window.Y))
	x, y := max(halfWidth+7-shown.X, 0), max(halfHeight+5-shown.Y, 0)
	p = kit.V(min(max(p.X, -x), x), min(max(p.Y, -y), y))
	v.camera = v.camera.Add(p.Sub(v.camera).Scale(1 - float32(math.Exp(float64(-10*v.Seconds)))))
}

func (v *view) decay() {
	for _, level := range []*float32{&v.shake, &v.pain, &v.marker} {
		*level = max(*level-3*v.Seconds, 0)
	}
	for _, levels := range []map[ecs.PeerID]float32{v.recoil, v.flash} {
		for id := range levels {
			if levels[id] -= 7 * v.Seconds; levels[id] <= 0 {
				delete(levels, id)
			}
		}
	}
}

func (v *view) drawGhosts() {
	ghost := kit.Ghost(0.05)
	v.each(body, func(e *donburi.Entry) {
		if b := systems.Confirmed(v.client, e, body); !b.Dead {
			v.Circle(b.Pos, playerRadius, ghost)
		}
	})
	v.each(flight, func(e *donburi.Entry) { v.Circle(systems.Confirmed(v.client, e, flight).Pos, 0.25, ghost) })
	v.each(crate, func(e *donburi.Entry) { v.box(systems.Confirmed(v.client, e, crate).box(), 0.15, ghost) })
}

func (v *view) colorOf(id ecs.PeerID) kit.Color {
	if id == v.client.ID() {
		return kit.Yolk
	}
	return kit.PlayerColor(id)
}

func (v *view) box(b box, radius float32, p kit.Paint) {
	v.RoundRect(b.Min, b.Max.Sub(b.Min), radius, p)
}

func sin(x float32) float32 { return float32(math.Sin(float64(x))) }
