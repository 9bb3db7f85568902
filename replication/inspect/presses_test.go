package inspect

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication/netsim"
)

type Buttons struct {
	Jump   bool // set for a frame
	Slot   int  // likewise
	Fire   bool `net:"pressed"`
	Crouch bool // held, and now and then tapped
	Bot    bool // set for a tick, by a client system
}

func TestAOneFramePressWithoutItsTagIsNamed(t *testing.T) {
	for frameRate, want := range map[int][]string{144: {"Buttons.Jump", "Buttons.Slot"}, 60: {"Buttons.Jump", "Buttons.Slot"}, 20: nil} {
		game := ecs.NewGame("presses")
		buttons := ecs.Input[Buttons](game)
		game.AddClientSystem(func(t *ecs.Tick) {
			for e := range t.Each(buttons) {
				buttons.Get(e).Bot = t.Number()%10 == 0
			}
		})
		m := netsim.NewMatch(t, game, &netsim.Options{FrameRate: frameRate})
		server, p := Server(m.Server, nil), m.Join(nil)
		client := Client(p.Client, nil)
		m.Run(time.Second)
		peer, _ := m.Server.Peer(p.ID())
		m.Server.Spawn(peer, buttons)
		frame := 0
		p.Draw = func() {
			me, ok := p.Mine(buttons)
			if !ok {
				return
			}
			frame++
			b, now := buttons.Get(me), frame%15 == 0
			b.Jump, b.Fire, b.Crouch, b.Slot = now, now, now || frame < 10, 0
			if now {
				b.Slot = 2
			}
		}
		m.Run(4 * time.Second)

		for _, in := range []*Inspector{client, server} {
			var fields []string
			for _, o := range in.Report().Offences {
				fields = append(fields, o.Field)
				require.Equal(t, Pressed, o.Rule)
				assert.Contains(t, o.String(), "tag it `net:\"pressed\"`")
			}
			assert.Equal(t, want, fields, "%d frames a second", frameRate)
		}
	}
}
