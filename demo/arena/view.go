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

// minViewSize is the smallest area that the screen shows, in metres.
var minViewSize = kit.V(28, 21)

// view reads a person's input and draws the arena.
type view struct {
	*kit.Canvas
	client *replication.Client
	world  donburi.World

	camera, mouse  vec
	pendingEffects []pendingEffect
	animations     []animation
	feed           []feedLine // newest last
	killer         Mention    // who last killed this player

	// An effect raises each of these to about 1, and fadeEffects lowers it to 0.
	shake, damageFlash, hitMarker float32
	recoil, hitFlash              map[ecs.PeerID]float32
}

func newView(c *replication.Client) kit.View {
	v := &view{client: c, world: c.World(), recoil: map[ecs.PeerID]float32{}, hitFlash: map[ecs.PeerID]float32{}}
	listener.Get(v.world).show = func(who *donburi.Entry, fx Effect) {
		v.pendingEffects = append(v.pendingEffects, pendingEffect{fx, who.Entity()})
	}
	kills.On(c, func(_ *ecs.Tick, m ecs.Received[Kill]) { v.addToFeed(m.Value) })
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
		shown = minViewSize
		v.follow(body.Get(me).Pos)
	}
	v.fadeEffects()
	v.Camera(v.camera.Add(kit.V(rand.Float32()-0.5, rand.Float32()-0.5).Scale(v.shake*v.shake*0.7)), shown)
	v.startPendingEffects()

	v.drawFloor()
	v.drawEach(pickup, v.drawPickup)
	v.drawEach(door, v.drawDoor)
	v.drawWalls()
	v.drawEach(crate, v.drawCrate)
	v.drawEach(flight, v.drawRocket)
	v.drawEach(player, v.drawPlayer)
	v.drawAnimations()
	if v.Ghosts {
		v.drawGhosts()
	}
	v.Screen()
	if joined {
		v.drawHUD(me, pointer)
	} else {
		v.drawScoreboard(v.Size)
		v.drawFeed()
	}
}

func (v *view) drawEach(c donburi.IComponentType, draw func(*donburi.Entry)) {
	for e := range ecs.All(v.world, c) {
		draw(e)
	}
}

// follow eases the camera after a point, but shows little of what lies outside the walls.
func (v *view) follow(p vec) {
	shown := v.Size.Scale(0.5 / min(v.Size.X/minViewSize.X, v.Size.Y/minViewSize.Y))
	x, y := max(halfWidth+7-shown.X, 0), max(halfHeight+5-shown.Y, 0)
	p = kit.V(min(max(p.X, -x), x), min(max(p.Y, -y), y))
	v.camera = v.camera.Add(p.Sub(v.camera).Scale(1 - float32(math.Exp(float64(-10*v.Seconds)))))
}

func (v *view) fadeEffects() {
	for _, level := range []*float32{&v.shake, &v.damageFlash, &v.hitMarker} {
		*level = max(*level-3*v.Seconds, 0)
	}
	for _, levels := range []map[ecs.PeerID]float32{v.recoil, v.hitFlash} {
		for id := range levels {
			levels[id] -= 7 * v.Seconds
			if levels[id] <= 0 {
				delete(levels, id)
			}
		}
	}
}

// drawGhosts outlines the newest positions from the server.
func (v *view) drawGhosts() {
	ghost := kit.Ghost(0.05)
	v.drawEach(body, func(e *donburi.Entry) {
		if b := systems.Confirmed(v.client, e, body); !b.Dead {
			v.Circle(b.Pos, playerRadius, ghost)
		}
	})
	v.drawEach(flight, func(e *donburi.Entry) { v.Circle(systems.Confirmed(v.client, e, flight).Pos, 0.25, ghost) })
	v.drawEach(crate, func(e *donburi.Entry) { v.drawBox(systems.Confirmed(v.client, e, crate).box(), 0.15, ghost) })
}

func (v *view) colorOf(id ecs.PeerID) kit.Color {
	if id == v.client.ID() {
		return kit.Yellow
	}
	return kit.PlayerColor(id)
}

func (v *view) drawBox(b box, radius float32, p kit.Paint) {
	v.RoundRect(b.Min, b.Max.Sub(b.Min), radius, p)
}

func sin(x float32) float32 { return float32(math.Sin(float64(x))) }
