//go:build !js

package main

import (
	"math"
	"time"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/components"
	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/systems"
)

// The components.
type (
	Keys struct {
		Move components.Vec2 `net:"min=-1,max=1,step=1/64"`
		Jump bool            `net:"pressed"`
		Turn float32         `net:"summed,step=1/8"`
	}
	Body struct {
		Pos    components.Vec2 `net:"min=-4096,max=4096,step=1/64"`
		Jumps  int
		Turned float32
		// LastTick is the number of the last tick that has run.
		LastTick int64 `net:"owner"`
	}
	Aim struct {
		Angle float32         `net:"angle,bits=10"`
		Look  components.Quat `net:"quat"`
	}
	Badge struct {
		Text   string `net:"maxlen=8"`
		Rank   int
		Items  map[string]int `net:"maxlen=32"`
		Slots  [2]uint8
		Friend donburi.Entity
	}
	// Spinner turns once in a second and a half. Phase counts the same, and is not to be blended.
	Spinner struct {
		Angle    float32    `net:"angle,bits=16"`
		Rotation [4]float32 `net:"quat,bits=16"`
		Phase    float32
	}
	Gauge struct{ Level float32 }
	Score int
)

// The messages and requests.
type (
	// Count is sent by both sides, with numbers that count up.
	Count struct{ N int }
	// Note is sent back to its sender.
	Note struct {
		Text  string
		Tags  map[string]string
		Data  []byte
		At    time.Time
		Big   uint64
		Parts []Note
	}
	Wave struct{ At donburi.Entity }
	Sum  struct{ A, B int }
	// Report asks for the player's Record.
	Report struct{}
)

var (
	game    = ecs.NewGame("yard")
	keys    = ecs.Input[Keys](game)
	body    = ecs.Component[Body](game, ecs.Predicted, systems.LagCompensated(time.Second), systems.TeleportBeyond("Pos", 50))
	aim     = ecs.Component[Aim](game, ecs.ClientAuthoritative)
	badge   = ecs.Component[Badge](game, ecs.ClientAuthoritative)
	spinner = ecs.Component[Spinner](game, systems.Stepped("Phase"))
	gauge   = ecs.Component[Gauge](game, systems.Smooth(100*time.Millisecond))
	score   = ecs.Resource[Score](game, ecs.Latest)
	awkward = ecs.Tag(game, "__proto__")
	player  = ecs.Kind(game, "player", ecs.Has(keys, body, aim, badge))
	_       = ecs.Kind(game, "sign", ecs.Has(badge), ecs.ClientSpawned(1))
	spark   = ecs.Kind(game, `"; spark */`, ecs.Has(gauge, awkward), ecs.Reliable())

	count  = ecs.Message[Count](game, ecs.Ordered)
	note   = ecs.Message[Note](game, ecs.Ordered)
	wave   = ecs.Message[Wave](game, ecs.Ordered)
	sum    = ecs.Request[Sum, int](game)
	report = ecs.Request[Report, Record](game)
	order  = ecs.Request[Order, string](game)
)

func init() {
	game.AddSystem(move)
	game.AddServerSystem(spin)
	game.AddServerSystem(recordAndCount)
	note.OnServer(func(t *ecs.Tick, got ecs.Received[Note]) { check(note.Send(t, ecs.ToPeer(got.From), got.Value)) })
	count.OnServer(func(t *ecs.Tick, got ecs.Received[Count]) {
		r := recordOf(t.World(), got.From)
		r.Counts = append(r.Counts, got.Value.N)
	})
	sum.OnServer(func(_ *ecs.Tick, got ecs.Received[Sum], reply *ecs.Reply[int]) {
		if got.Value.A < 0 {
			reply.Refuse("A is negative")
		}
		reply.Send(got.Value.A + got.Value.B)
	})
	report.OnServer(sendReport)
	order.OnServer(carryOut)
}

func move(t *ecs.Tick) {
	for e := range t.Each(body, keys) {
		b, k := body.Get(e), keys.Get(e)
		b.Pos = b.Pos.Add(k.Move.Scale(5).Scale(t.Seconds()))
		b.Turned += k.Turn
		b.LastTick = t.Number()
		if k.Jump {
			b.Jumps++
		}
	}
}

func spin(t *ecs.Tick) {
	for e := range t.Each(spinner) {
		angle := 2 * math.Pi * float64(t.Number()) / 90
		sin, cos := math.Sincos(angle / 2)
		spinner.SetValue(e, Spinner{float32(math.Remainder(angle, 2*math.Pi)), [4]float32{0, 0, float32(sin), float32(cos)}, float32(t.Number())})
	}
}

func setUpServer(srv *replication.Server) {
	srv.Spawn(nil, spinner, gauge)
	srv.OnJoin(func(p *replication.Peer) {
		if _, ok := p.Owns(player); !ok {
			srv.Spawn(p, player)
		}
	})
	srv.OnConnectionChange(func(p *replication.Peer) {
		r := recordOf(srv.World(), p.ID())
		r.Connections = append(r.Connections, p.Connected())
	})
}
