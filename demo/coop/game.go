// Package coop is a game of up to four friends against a horde, in which players are trusted.
//
// A player owns its hero's movement, and what lands on its screen counts, both ways. The server
// walks the foes and sends only where they are; each client makes them attack by what it shows.
//
// It is a sample, and no part of the library's API. It exports only the types that travel.
package coop

import (
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/components"
	"github.com/oyako-net/oyako/demo/internal/kit"
	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/systems"
)

func init() {
	kit.Add(&kit.Game{
		Name:  "coop",
		Title: "Lantern",
		Blurb: "Four friends, a healing lantern and a horde. What lands on your screen counts.",
		Controls: []kit.Control{
			{Keys: "W A S D", Does: "move"},
			{Keys: "Click", Does: "slash"},
			{Keys: "Right click / E", Does: "lance"},
			{Keys: "Space", Does: "meteor"},
		},
		Rules:      rules,
		MaxPlayers: 4,
		Bots:       3,
		Host:       host,
		Bot:        bot,
		View:       newView,
	})
}

type vec = components.Vec2

var (
	rules = ecs.NewGame("coop", ecs.SendRate(20))

	pose   = ecs.Component[Pose](rules, ecs.ClientAuthoritative)
	badge  = ecs.Component[Badge](rules, ecs.Latest)
	will   = donburi.NewComponentType[willData]()
	vitals = donburi.NewComponentType[vitalsData](vitalsData{Health: fullHealth, SinceHurt: forever})
	hero   = ecs.Kind(rules, "hero", ecs.Has(pose, badge), ecs.OwnerHas(will, vitals))

	hitbox = ecs.Component[Hitbox](rules, ecs.ClientAuthoritative)
	blast  = donburi.NewComponentType[blastData]()
	spell  = ecs.Kind(rules, "spell", ecs.Has(hitbox), ecs.ClientSpawned(32), ecs.OwnerHas(blast), ecs.OthersHave(blast))
	wounds = systems.Hits[Wound](rules)

	mind = ecs.Component[Mind](rules, ecs.ClientSimulated)
	spot = ecs.Component[Spot](rules, systems.Chase("Pos", pace, 0.5), systems.TeleportBeyond("Pos", teleportGap))
	foe  = ecs.Kind(rules, "foe", ecs.Has(spot, mind))

	siege = ecs.Resource[Siege](rules)
)

func init() {
	rules.AddServerSystem(muster, scheme, march, bury)
	rules.AddClientSystem(walk, cast)
	// Frame systems see what is on the screen, so that is what hits and is hit.
	rules.AddFrameSystem(scheme, suffer, strike)
	wounds.OnServer(score)
	wounds.OnClient(bleed)
}

func host(srv *replication.Server) {
	srv.OnJoin(func(p *replication.Peer) {
		e := srv.Spawn(p, hero)
		pose.Get(e).Pos = hearth(p.ID())
		badge.Get(e).Name = p.Identity().Name
	})
}
