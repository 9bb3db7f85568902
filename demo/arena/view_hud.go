package arena

import (
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/demo/internal/kit"
	"github.com/oyako-net/oyako/demo/internal/shooter"
	"github.com/oyako-net/oyako/ecs"
)

func (v *view) addToFeed(k Kill) {
	if k.Victim.ID == v.client.ID() {
		v.killer = k.Killer
	}
	v.hud.AddKill(k.Killer, k.Victim, func(at vec, p kit.Paint) {
		if k.How == exploded {
			v.drawRocketShape(at, kit.V(8, 0), p)
		} else {
			shooter.DrawBullet(v.Canvas, at, p)
		}
	})
}

func (v *view) drawHUD(me *donburi.Entry, pointer vec) {
	if body.Get(me).Dead && v.killer.ID != ecs.Nobody {
		v.drawDeath(me)
	}
	v.hud.DrawScoreboard(v.world, record, "PLAYER", v.ToScreen(body.Get(me).Pos))
	v.hud.DrawFeed()
	v.drawAmmo(me, v.hud.DrawStatus(health.Get(me).Current))
	v.hud.DrawHitMarker(pointer, kit.Red)
}

func (v *view) drawDeath(me *donburi.Entry) {
	killer := v.killer
	headline := killer.Name + " got you"
	if killer.ID == v.client.ID() {
		headline = "Your own rocket got you"
	}
	wait := float32(max(fate.Get(me).BackAt-v.client.Tick(), 0)) / respawnDelay
	v.hud.DrawBanner(headline, v.hud.ColorOf(killer.ID), wait)
}

func (v *view) drawAmmo(me *donburi.Entry, strip box) {
	size := strip.Max.Sub(strip.Min)
	for i := range maxRockets {
		color := kit.Wall
		if i < guns.Get(me).Rockets {
			color = kit.Orange
		}
		middle := strip.Min.Add(kit.V(size.X*(float32(i)+0.5)/maxRockets, size.Y/2))
		v.drawRocketShape(middle, kit.V(0, -0.42*size.Y), kit.Fill(color))
	}
}

func (v *view) drawNameTag(e *donburi.Entry) {
	if b := body.Get(e); !b.Dead {
		v.NameTag(record.Get(e).Name, b.Pos.Sub(kit.V(0, 1.3)), 0.42, kit.Fill(v.hud.ColorOf(ecs.Owner(e))))
	}
}
