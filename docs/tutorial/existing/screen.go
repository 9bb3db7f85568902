package main

import (
	"time"

	"github.com/yohamta/donburi"
	"github.com/yohamta/donburi/features/transform"

	"github.com/oyako-net/oyako/docs/tutorial/existing/internal/ebiten"
	"github.com/oyako-net/oyako/docs/tutorial/existing/internal/inpututil"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/transport"
)

var images = map[string]*ebiten.Image{"walker": ebiten.NewImage(16, 16), "trunk": ebiten.NewImage(16, 16), "crown": ebiten.NewImage(16, 16)}

// app is the ebiten.Game.
type app struct {
	world  donburi.World
	client *replication.Client
	server *replication.Server // nil unless this player hosts
	now    func() time.Time
}

func join(conn transport.Conn) (*app, error) {
	world := donburi.NewWorld()
	client, err := replication.NewClient(game, world, conn, nil)
	if err != nil {
		return nil, err
	}
	client.OnSpawn(func(e *donburi.Entry) {
		if e.HasComponent(sprite) {
			sprite.Get(e).Image = images[sprite.Get(e).Name]
		}
	})
	return &app{world: world, client: client, now: time.Now}, nil
}

func host(guests ...transport.Listener) (*app, error) {
	level := donburi.NewWorld()
	plantTree(level, 200)
	server, err := replication.NewServer(game, level, nil)
	if err != nil {
		return nil, err
	}
	server.OnJoin(func(p *replication.Peer) { sprite.Get(server.Spawn(p, player)).Name = "walker" })
	server.Listen(guests...)

	a, err := join(server.Connect())
	if err == nil {
		a.server = server
	}
	return a, err
}

func (a *app) Update() error {
	if a.server != nil {
		if err := a.server.Update(a.now()); err != nil {
			return err
		}
	}
	if me, ok := a.client.Mine(controls); ok {
		controls.SetValue(me, ControlsData{
			Left:  ebiten.IsKeyPressed(ebiten.KeyArrowLeft),
			Right: ebiten.IsKeyPressed(ebiten.KeyArrowRight),
			Turn:  inpututil.IsKeyJustPressed(ebiten.KeySpace),
		})
	}
	return a.client.Update(a.now())
}

func (a *app) Draw(screen *ebiten.Image) {
	for e := range sprite.Iter(a.world) {
		var options ebiten.DrawImageOptions
		options.GeoM.Translate(transform.WorldPosition(e).XY())
		screen.DrawImage(sprite.Get(e).Image, &options)
	}
}

// close says goodbye, so that the others need not wait for a timeout.
func (a *app) close() {
	_ = a.client.Close() // it fails only to tell of undelivered messages
	if a.server != nil {
		_ = a.server.Close("the host has left")
	}
}

func (a *app) Layout(int, int) (width, height int) { return 320, 240 }
