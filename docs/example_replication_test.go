package docs

import (
	"fmt"
	"log"
	"slices"
	"time"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/netsim"
	"github.com/oyako-net/oyako/systems"
)

// replicationT stands in for a *testing.T, which an example does not have.
type replicationT struct{ *log.Logger }

func (replicationT) Helper() {}

func Example_audiences() {
	game := ecs.NewGame("poker")
	type Hand struct {
		Size  int
		Cards [5]uint8 `net:"owner"`
	}
	hand := ecs.Component[Hand](game)

	match := netsim.NewMatch(replicationT{log.Default()}, game, nil)
	owner, rival := match.Join(nil), match.Join(nil)
	match.Run(time.Second)
	e := match.Server.Spawn(nil, hand)
	hand.SetValue(e, Hand{Size: 2, Cards: [5]uint8{7, 9}})
	ecs.SetOwner(e, owner.ID())
	match.Run(time.Second)
	for _, world := range []donburi.World{owner.World(), rival.World()} {
		for e := range ecs.All(world, hand) {
			fmt.Println(hand.GetValue(e))
		}
	}
	// Output:
	// {2 [7 9 0 0 0]}
	// {2 [0 0 0 0 0]}
}

func Example_teams() {
	game := ecs.NewGame("crews")
	type Team struct{ Number int }
	type Treasury struct{ Gold int }
	team := ecs.Component[Team](game, systems.Group("Number"))
	treasury := ecs.Component[Treasury](game)
	avatar := ecs.Kind(game, "avatar", ecs.Has(team), ecs.ServerHas(systems.Global))

	match := netsim.NewMatch(replicationT{log.Default()}, game, nil)
	server := match.Server
	server.OnJoin(func(p *replication.Peer) { team.Get(server.Spawn(p, avatar)).Number = int(p.ID()) % 2 })
	red := server.Spawn(nil, team, treasury)
	team.Get(red).Number = 1
	players := []*netsim.Player{match.Join(nil), match.Join(nil)}
	match.Run(time.Second)
	for _, p := range players {
		_, seesTreasury := p.Replica(red)
		fmt.Println(seesTreasury, len(slices.Collect(ecs.All(p.World(), avatar))))
	}
	// Output:
	// true 2
	// false 2
}

func Example_teamChat() {
	game := ecs.NewGame("crews")
	type Team struct{ Number int }
	type Chat struct{ Text string }
	team := ecs.Component[Team](game)
	avatar := ecs.Kind(game, "avatar", ecs.Has(team))
	chat := ecs.Message[Chat](game, ecs.Ordered)
	chat.OnServer(func(t *ecs.Tick, m ecs.Received[Chat]) {
		teamOf := map[ecs.PeerID]int{}
		for e := range t.Each(avatar) {
			teamOf[ecs.Owner(e)] = team.Get(e).Number
		}
		for player, number := range teamOf {
			if own, ok := teamOf[m.From]; ok && number == own {
				_ = chat.Send(t, ecs.ToPeer(player), m.Value) // one player's failure must not stop the rest
			}
		}
	})

	match := netsim.NewMatch(replicationT{log.Default()}, game, nil)
	server := match.Server
	server.OnJoin(func(p *replication.Peer) { team.Get(server.Spawn(p, avatar)).Number = int(p.ID()) % 2 })
	var players []*netsim.Player
	var heard [3][]string
	for i := range heard {
		players = append(players, match.Join(nil))
		chat.On(players[i].Client, func(_ *ecs.Tick, m ecs.Received[Chat]) { heard[i] = append(heard[i], m.Value.Text) })
	}
	match.Run(time.Second)
	for _, text := range []string{"attack", "traitor"} {
		if err := chat.Send(players[0].Client, ecs.ToServer(), Chat{text}); err != nil {
			log.Print(err)
		}
		match.Run(time.Second)
		traitor, _ := players[2].Peer().Owns(avatar)
		team.Get(traitor).Number = 0
	}
	fmt.Println(heard)
	// Output: [[attack traitor] [] [attack]]
}

func Example_references() {
	game := ecs.NewGame("towers")
	type Health struct{ Points int }
	health := ecs.Component[Health](game)
	type Turret struct{ Target donburi.Entity }
	turret := ecs.Component[Turret](game)
	game.AddServerSystem(func(t *ecs.Tick) {
		for e := range t.Each(turret) {
			if target, ok := t.Entry(turret.Get(e).Target); ok {
				health.Get(target).Points--
			}
		}
	})

	match := netsim.NewMatch(replicationT{log.Default()}, game, nil)
	enemy := match.Server.Spawn(nil, health)
	turret.Get(match.Server.Spawn(nil, turret)).Target = enemy.Entity()
	match.Run(time.Second)
	fmt.Println(health.Get(enemy).Points < 0)
	// Output: true
}

func Example_departures() {
	game := ecs.NewGame("mines")
	mine := ecs.Kind(game, "mine")
	explode := func(*donburi.Entry) { fmt.Println("boom") }

	match := netsim.NewMatch(replicationT{log.Default()}, game, nil)
	client := match.Join(nil)
	client.OnDespawn(func(d replication.Departure) {
		if d.Reason == replication.Despawned {
			explode(d.Entry)
		}
	})
	first := match.Server.Spawn(nil, mine)
	match.Server.Spawn(nil, mine)
	match.Run(time.Second)
	match.Server.Despawn(first)
	match.Run(time.Second)
	match.Server.ChangeLevel("harbour")
	match.Run(time.Second)
	// Output: boom
}

func Example_messageToAnEntity() {
	game := ecs.NewGame("barrels")
	barrel := ecs.Kind(game, "barrel")
	showBlast := func(e *donburi.Entry, radius float32) { fmt.Println(e.HasComponent(barrel), radius) }
	type Blast struct{ Radius float32 }
	blast := ecs.Message[Blast](game, ecs.Unordered)
	blast.OnClient(func(_ *ecs.Tick, m ecs.Received[Blast]) { showBlast(m.Entry, m.Value.Radius) })

	match := netsim.NewMatch(replicationT{log.Default()}, game, nil)
	server := match.Server
	match.Join(nil)
	e := server.Spawn(nil, barrel)
	match.Run(time.Second)
	if err := blast.Send(server, ecs.ToEntity(e), Blast{Radius: 3}); err != nil {
		log.Print(err)
	}
	server.Despawn(e)
	match.Run(time.Second)
	// Output: true 3
}

func Example_viewRules() {
	game := ecs.NewGame("spies")
	type Unit struct {
		Team    int
		Cloaked bool
	}
	unit := ecs.Component[Unit](game, systems.Group("Team"))

	match := netsim.NewMatch(replicationT{log.Default()}, game, nil)
	server := match.Server
	server.SetView(func(_ *replication.Peer, e *donburi.Entry) bool {
		return !e.HasComponent(unit) || !unit.Get(e).Cloaked
	})
	server.OnJoin(func(p *replication.Peer) { unit.Get(server.Spawn(p, unit)).Team = 1 })
	client := match.Join(nil)
	for _, u := range []Unit{{Team: 1}, {Team: 2}, {Team: 1, Cloaked: true}} {
		e := server.Spawn(nil, unit)
		unit.SetValue(e, u)
		match.Run(time.Second)
		_, seen := client.Entry(ecs.ID(e))
		fmt.Println(u, seen)
	}
	// Output:
	// {1 false} true
	// {2 false} false
	// {1 true} false
}
