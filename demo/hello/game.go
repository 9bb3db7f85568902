//go:build !js

package main

import (
	"github.com/oyako-net/oyako/components"
	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
)

// Body is written by the server, and predicted by the player who owns it.
type Body struct {
	Pos components.Vec2 `net:"min=-512,max=512,step=1/64"`
	Vel components.Vec2 `net:"min=-16,max=16,step=1/64"`
}

// Aim is written by the player who owns it.
type Aim struct {
	Angle float32 `net:"angle,bits=10"`
}

// Gait is the walking animation, which each client runs for itself.
type Gait struct{ Frame int }

// Keys is a player's input.
type Keys struct {
	Move components.Vec2 `net:"min=-1,max=1,step=1/64"`
}

var (
	game = ecs.NewGame("hello", ecs.TickRate(60), ecs.SendRate(30))
	body = ecs.Component[Body](game, ecs.ServerAuthoritative, ecs.Predicted)
	aim  = ecs.Component[Aim](game, ecs.ClientAuthoritative)
	gait = ecs.Component[Gait](game, ecs.ClientSimulated)
	keys = ecs.Input[Keys](game)
)

func init() {
	game.AddSystem(move)
	game.AddClientSystem(animateWalk)
}

// move runs on the server, ahead of it on the owner's client, and again after a correction.
func move(t *ecs.Tick) {
	for e := range t.Each(body, keys) {
		b := body.Get(e)
		b.Vel = keys.Get(e).Move.Scale(5)
		b.Pos = b.Pos.Add(b.Vel.Scale(t.Seconds()))
	}
}

// animateWalk animates every player who moves. It sends nothing.
func animateWalk(t *ecs.Tick) {
	for e := range t.Each(body, gait) {
		if body.Get(e).Vel.Len() > 0 {
			gait.Get(e).Frame++
		}
	}
}

func setUpServer(srv *replication.Server) {
	srv.OnJoin(func(p *replication.Peer) { srv.Spawn(p, body, aim, gait, keys) })
}
