package arena

import (
	"math"
	"math/rand/v2"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/components"
	"github.com/oyako-net/oyako/demo/internal/kit"
	"github.com/oyako-net/oyako/demo/internal/shooter"
	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/systems"
)

// touchPointerDistance is how many metres ahead of the player the hit marker is shown, without a mouse.
const touchPointerDistance = 4

// view reads a person's input and draws the arena.
type view struct {
	*kit.Canvas
	client *replication.Client
	world  donburi.World

	camera, mouse  vec
	pendingEffects []pendingEffect
	animations     shooter.Animations
	killer         Mention // who last killed this player
	hud            shooter.HUD

	// An effect raises each of these to about 1, and fadeEffects lowers it to 0.
	shake            float32
	recoil, hitFlash shooter.Pulses
}

func newView(c *replication.Client) kit.View {
	v := &view{client: c, world: c.World(), recoil: shooter.Pulses{}, hitFlash: shooter.Pulses{}}
	c.OnJoin(func(id ecs.PeerID) { v.hud.Self = id })
	v.hud.Self = c.ID()
	effects.Listen(v.world, func(who *donburi.Entry, fx Effect) {
		v.pendingEffects = append(v.pendingEffects, pendingEffect{fx, who.Entity()})
	})
	kills.On(c, func(_ *ecs.Tick, m ecs.Received[Kill]) { v.addToFeed(m.Value) })
	return v
}

func (v *view) Read(in *kit.Input) {
	v.mouse = in.Mouse
	me, ok := v.client.Mine(player)
	if !ok {
		return
	}
	keys.SetValue(me, Keys{
		Move:   in.Arrows(),
		Rifle:  in.Held(kit.MouseLeft),
		Rocket: in.Pressed(kit.MouseRight, "Space"),
		Use:    in.Pressed("KeyE"),
	})
	pos := body.Get(me).Pos
	switch {
	case !in.Touch:
		aim.Get(me).Angle = in.Mouse.Sub(pos).Angle()
	case in.Aim != vec{}:
		aim.Get(me).Angle = in.Aim.Angle()
	}
	if in.Touch {
		v.mouse = pos.Add(components.Heading(aim.Get(me).Angle).Scale(touchPointerDistance))
	}
}

func (v *view) Draw(c *kit.Canvas) {
	v.Canvas = c
	pointer := c.ToScreen(v.mouse)
	me, joined := v.client.Mine(player)
	shown := kit.V(2*halfWidth+4, 2*halfHeight+4) // a spectator sees all
	if joined {
		shown = v.minViewSize()
		v.follow(body.Get(me).Pos)
	}
	v.fadeEffects()
	v.CameraIn(v.FreeArea(), v.camera.Add(kit.V(rand.Float32()-0.5, rand.Float32()-0.5).Scale(v.shake*v.shake*0.7)), shown)
	v.startPendingEffects()

	v.drawFloor()
	v.drawEach(pickup, v.drawPickup)
	v.drawEach(door, v.drawDoor)
	v.drawWalls()
	v.drawEach(crate, v.drawCrate)
	v.drawEach(flight, v.drawRocket)
	v.drawEach(player, v.drawPlayer)
	v.animations.Draw(v.Seconds)
	if v.Ghosts {
		v.drawGhosts()
	}
	v.Screen()
	v.hud.Begin(c)
	if joined {
		v.drawHUD(me, pointer)
	} else {
		v.hud.DrawScoreboard(v.world, record, "PLAYER", v.Size)
		v.hud.DrawFeed()
	}
	v.drawEach(player, v.drawNameTag)
}

func (v *view) drawEach(c donburi.IComponentType, draw func(*donburi.Entry)) {
	for e := range ecs.All(v.world, c) {
		draw(e)
	}
}

// minViewSize returns the smallest area that the screen shows, in metres. A small screen shows less, so that players stay large enough.
func (v *view) minViewSize() vec {
	const leastZoom = 20 // screen units to a metre
	return kit.V(min(28, v.freeSize().X/leastZoom), min(21, v.freeSize().Y/leastZoom))
}

// freeSize returns the size of the part of the screen that no touch control covers.
func (v *view) freeSize() vec { return v.FreeArea().Max.Sub(v.FreeArea().Min) }

// follow eases the camera after a point, but shows little of what lies outside the walls.
func (v *view) follow(p vec) {
	least, free := v.minViewSize(), v.freeSize()
	shown := free.Scale(0.5 / min(free.X/least.X, free.Y/least.Y))
	x, y := max(halfWidth+7-shown.X, 0), max(halfHeight+5-shown.Y, 0)
	p = kit.V(min(max(p.X, -x), x), min(max(p.Y, -y), y))
	v.camera = v.camera.Add(p.Sub(v.camera).Scale(1 - float32(math.Exp(float64(-10*v.Seconds)))))
}

func (v *view) fadeEffects() {
	v.shake = max(v.shake-3*v.Seconds, 0)
	v.recoil.Lower(7 * v.Seconds)
	v.hitFlash.Lower(7 * v.Seconds)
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

func (v *view) drawBox(b box, radius float32, p kit.Paint) {
	v.RoundRect(b.Min, b.Max.Sub(b.Min), radius, p)
}

func sin(x float32) float32 { return float32(math.Sin(float64(x))) }
