//go:build !js

package main

import (
	"fmt"
	"time"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/systems"
)

// This file lets a test steer the server, and ask what that has seen.

// Order is a request that the server do something, to the asker's entity if to any.
type Order struct {
	What   string
	Amount float32
}

// Record is what the server has seen of one player.
type Record struct {
	Inputs, LateInputs int64
	Players            int
	Counts             []int
	Connections        []bool // from OnConnectionChange
	// SeenX is where along X the player saw another, by lag compensation, and OwnX itself, at each jump.
	SeenX, OwnX []float32
	Badge       Badge
	Angle       float32

	toCount, counted int
}

var records = ecs.LocalResource[map[ecs.PeerID]*Record](game)

func recordOf(world donburi.World, id ecs.PeerID) *Record {
	all := records.Get(world)
	if *all == nil {
		*all = map[ecs.PeerID]*Record{}
	}
	if (*all)[id] == nil {
		(*all)[id] = new(Record)
	}
	return (*all)[id]
}

// recordAndCount notes what each jumping player saw, and sends a Count to each that has ordered some.
func recordAndCount(t *ecs.Tick) {
	for e := range t.Each(body, keys) {
		r := recordOf(t.World(), ecs.Owner(e))
		if r.counted < r.toCount {
			r.counted++
			check(count.Send(t, ecs.ToOwner(e), Count{r.counted}))
		}
		if !keys.Get(e).Jump {
			continue
		}
		for other := range t.All(body) {
			if seen, _ := systems.Seen(t, e, other, body); other == e {
				r.OwnX = append(r.OwnX, seen.Pos.X)
			} else {
				r.SeenX = append(r.SeenX, seen.Pos.X)
			}
		}
	}
}

func sendReport(t *ecs.Tick, got ecs.Received[Report], reply *ecs.Reply[Record]) {
	srv, _ := replication.ServerOf(t)
	p, _ := srv.Peer(got.From)
	r := *recordOf(t.World(), got.From)
	r.Inputs, r.LateInputs = p.Stats().Inputs, p.Stats().LateInputs
	for range srv.Peers() {
		r.Players++
	}
	if e, ok := p.Owns(player); ok {
		r.Badge, r.Angle = *badge.Get(e), aim.Get(e).Angle
	}
	reply.Send(r)
}

func carryOut(t *ecs.Tick, got ecs.Received[Order], reply *ecs.Reply[string]) {
	srv, _ := replication.ServerOf(t)
	amount := got.Value.Amount
	p, _ := srv.Peer(got.From)
	me, _ := p.Owns(player)
	switch got.Value.What {
	case "count":
		recordOf(t.World(), got.From).toCount = int(amount)
	case "push":
		body.Get(me).Pos.Y += amount
	case "teleport":
		body.Get(me).Pos.Y += amount
		systems.Teleport(srv, me)
	case "rank":
		badge.Get(me).Rank = int(amount)
	case "give":
		ecs.SetOwner(me, ecs.PeerID(amount))
	case "mark":
		me.AddComponent(awkward)
	case "unmark":
		me.RemoveComponent(awkward)
	case "gauge":
		for e := range t.All(gauge) {
			gauge.Get(e).Level = amount
		}
		*score.Get(t.World()) = Score(amount)
	case "spark":
		e := srv.Spawn(nil, spark)
		check(wave.Send(t, ecs.ToEntity(e), Wave{e.Entity()}))
		t.Despawn(e)
	case "level":
		srv.ChangeLevel("cellar")
		srv.Spawn(p, player)
	case "pause":
		srv.Pause()
	case "resume":
		srv.Unpause()
	case "speed":
		check(srv.SetSpeed(float64(amount)))
	case "stall":
		time.Sleep(time.Duration(amount) * time.Millisecond)
	case "kick":
		p.Kick("no cheating")
	case "ask":
		check(sum.Ask(t, ecs.ToPeer(got.From), Sum{int(amount), 1}, time.Second, func(_ *ecs.Tick, answer int, err error) {
			reply.Send(fmt.Sprint(answer, " ", err))
		}))
		return
	case "ignore":
		return
	default:
		reply.Refuse("no such order")
	}
	reply.Send("done")
}
