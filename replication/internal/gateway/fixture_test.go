package gateway_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/vmihailenco/msgpack/v5"
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/components"
	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/internal/gateway"
	"github.com/oyako-net/oyako/systems"
)

type (
	Keys struct {
		Move components.Vec2 `net:"min=-1,max=1,step=1/8"`
		Jump bool            `net:"pressed"`
		Turn int             `net:"summed"`
	}
	Body struct {
		Pos          components.Vec2 `net:"min=-512,max=512,step=1/64"`
		Jumps, Turns int
		Secret       int `net:"owner"`
	}
	Badge struct {
		Text   string  `net:"maxlen=8"`
		Size   float32 `net:"min=0,max=0.3"`
		Rank   uint8
		Friend donburi.Entity
		Items  map[int]Item `net:"maxlen=32"`
	}
	Item struct {
		Name  string
		Count int8
	}
	Drift struct{ X float32 }
	Score int
	Chat  struct {
		Text  string
		About donburi.Entity
		Items []Item
	}
	Puff struct{ Text string }
	Sum  struct{ A, B int }
)

var (
	game   = ecs.NewGame("yard")
	keys   = ecs.Input[Keys](game)
	body   = ecs.Component[Body](game, ecs.Predicted, systems.LagCompensated(time.Second), systems.OnApply(func(*donburi.Entry) { serverOnly(false) }))
	badge  = ecs.Component[Badge](game, ecs.ClientAuthoritative, ecs.Validate(judge))
	drift  = ecs.Component[Drift](game, ecs.ClientSimulated, systems.Simulate(func(d *Drift, seconds float32) { d.X += seconds }, 0.01))
	frozen = ecs.Tag(game, "Frozen")
	score  = ecs.Resource[Score](game)
	player = ecs.Kind(game, "player", ecs.Has(keys, body, badge))
	sign   = ecs.Kind(game, "sign", ecs.Has(badge), ecs.ClientSpawned(1))
	spark  = ecs.Kind(game, "spark", ecs.With(body, ecs.OthersOnly, ecs.ServerAuthoritative), ecs.Reliable())
	chat   = ecs.Message[Chat](game, ecs.Ordered)
	puff   = ecs.Message[Puff](game, ecs.Unreliable)
	sum    = ecs.Request[Sum, int](game)
	// sighted is how far along X the last player to jump saw a frozen body.
	sighted = ecs.LocalResource[float32](game)
)

func init() {
	game.AddSystem(func(t *ecs.Tick) {
		serverOnly(t.IsServer())
		for e := range t.Each(body, keys) {
			b, k := body.Get(e), keys.Get(e)
			b.Pos, b.Turns = b.Pos.Add(k.Move.Scale(6*t.Seconds())), b.Turns+k.Turn
			if !k.Jump {
				continue
			}
			b.Jumps++
			for other := range t.All(body, frozen) {
				seen, _ := systems.Seen(t, e, other, body)
				*sighted.Get(t.World()) = seen.Pos.X
			}
		}
	})
	game.AddClientSystem(func(*ecs.Tick) { serverOnly(false) })
	game.AddFrameSystem(func(*ecs.Tick) { serverOnly(false) })
	chat.OnClient(func(*ecs.Tick, ecs.Received[Chat]) { serverOnly(false) })
	sum.OnServer(func(_ *ecs.Tick, q ecs.Received[Sum], reply *ecs.Reply[int]) { reply.Send(q.Value.A + q.Value.B) })
}

// serverOnly fails whichever test runs the game's code in a gateway, which is the only client that this game has.
func serverOnly(isServer bool) {
	if !isServer {
		panic("a gateway has run the game's code")
	}
}

func judge(w ecs.Write[Badge]) bool { return w.New.Text != "rude" }

type (
	table = map[string]any
	list  = []any
)

// yard is a server with a gateway, on virtual time.
type yard struct {
	*replication.Server
	t        testing.TB
	listener *gateway.Listener
	visitors []*visitor
}

func inYard(t *testing.T, server *replication.ServerOptions, opts *gateway.Options, story func(*yard)) {
	synctest.Test(t, func(t *testing.T) {
		srv, err := replication.NewServer(game, ecs.NewWorld(), server)
		require.NoError(t, err)
		y := &yard{Server: srv, t: t}
		y.listener, err = gateway.NewListener(game, opts)
		require.NoError(t, err)
		srv.Listen(y.listener)
		srv.OnJoin(func(p *replication.Peer) { srv.Spawn(p, player) })
		story(y)
	})
}

func (y *yard) run(d time.Duration) {
	for end := time.Now().Add(d); time.Now().Before(end); {
		_ = y.Update(time.Now())
		time.Sleep(time.Second / 60)
		synctest.Wait()
		for _, v := range y.visitors {
			v.read()
		}
	}
}

func (y *yard) settle() { y.run(time.Second / 2) }

func (y *yard) dial() *visitor {
	v := &visitor{yard: y, wire: wire{up: make(chan []byte, 4096), down: make(chan []byte), closed: make(chan struct{})}, world: map[int64]table{}}
	var served sync.WaitGroup
	ctx, stop := context.WithCancel(context.Background())
	served.Go(func() { y.listener.Serve(ctx, v.wire, gateway.Caller{Transport: "test", Remote: "192.0.2.7:9"}) })
	y.t.Cleanup(served.Wait)
	y.t.Cleanup(stop)
	y.visitors = append(y.visitors, v)
	return v
}

func (y *yard) join() *visitor { return y.joinWith(table{}) }

func (y *yard) joinWith(hello table) *visitor {
	v := y.dial()
	hello["type"], hello["version"] = "hello", 1
	v.send(hello)
	y.settle()
	return v
}

// wire is a stream without any buffer toward the client.
type wire struct {
	up, down chan []byte
	closed   chan struct{}
}

func (w wire) Receive() ([]byte, error) {
	select {
	case frame, ok := <-w.up:
		if ok {
			return frame, nil
		}
	case <-w.closed:
	}
	return nil, io.EOF
}

func (w wire) Send(frame []byte) error {
	select {
	case w.down <- frame:
		return nil
	case <-w.closed:
		return io.ErrClosedPipe
	}
}

func (w wire) Close() { close(w.closed) }

// visitor is a plain client, which holds the gateway to the order of events.
type visitor struct {
	*yard
	wire
	stalled bool
	frames  int
	events  []table
	peer    int64
	world   map[int64]table // by id: "owner", "kind" and each component
}

func (v *visitor) send(frame table) {
	data, err := msgpack.Marshal(frame)
	require.NoError(v.t, err)
	v.up <- data
}

func (v *visitor) write(set table) { v.send(table{"type": "write", "id": v.me(), "set": set}) }

func (v *visitor) read() {
	for !v.stalled {
		select {
		case frame := <-v.down:
			var events []table
			d := msgpack.NewDecoder(bytes.NewReader(frame))
			d.UseLooseInterfaceDecoding(true)
			d.SetMapDecoder(decodeTable)
			require.NoError(v.t, d.Decode(&events))
			for _, e := range events {
				v.apply(signed(e).(table))
			}
			v.frames++
			synctest.Wait()
		default:
			return
		}
	}
}

func (v *visitor) apply(e table) {
	v.events = append(v.events, e)
	id, _ := e["id"].(int64)
	set, _ := e["set"].(table)
	if id != 0 {
		require.Equal(v.t, e["type"] != "spawn", v.world[id] != nil, "%v", e)
	}
	switch e["type"] {
	case "welcome":
		v.peer = e["peer"].(int64)
	case "spawn", "owner":
		v.world[id] = table{"owner": e["owner"], "kind": e["kind"]}
	case "despawn":
		delete(v.world, id)
	case "message":
		if target, ok := e["entity"].(int64); ok {
			require.Contains(v.t, v.world, target)
		}
	}
	for name, fields := range set {
		if v.world[id][name] == nil {
			v.world[id][name] = table{}
		}
		maps.Copy(v.world[id][name].(table), fields.(table))
	}
	removed, _ := e["remove"].(list)
	for _, name := range removed {
		delete(v.world[id], name.(string))
	}
}

// take returns the events of some types, and forgets all.
func (v *visitor) take(types ...string) []table {
	events := slices.DeleteFunc(v.events, func(e table) bool { return !slices.Contains(types, e["type"].(string)) })
	v.events = nil
	return events
}

func (v *visitor) bye() string {
	events := v.take("bye")
	require.Len(v.t, events, 1)
	return events[0]["reason"].(string)
}

// avatar is the visitor's player on the server.
func (v *visitor) avatar() *donburi.Entry {
	for e := range ecs.All(v.World(), player) {
		if int64(ecs.Owner(e)) == v.peer {
			return e
		}
	}
	return nil
}

func (v *visitor) me() int64 { return idOf(v.avatar()) }

func (v *visitor) sees(id int64, component string) table {
	fields, _ := v.world[id][component].(table)
	return fields
}

func idOf(e *donburi.Entry) int64 { return int64(ecs.ID(e)) }

// decodeTable reads a map with its keys as strings, as JavaScript does.
func decodeTable(d *msgpack.Decoder) (any, error) {
	entries, err := d.DecodeUntypedMap()
	t := table{}
	for key, value := range entries {
		t[fmt.Sprint(key)] = value
	}
	return t, err
}

// signed turns every integer into an int64.
func signed(v any) any {
	switch v := v.(type) {
	case uint64:
		return int64(v)
	case table:
		for key := range v {
			v[key] = signed(v[key])
		}
	case list:
		for i := range v {
			v[i] = signed(v[i])
		}
	}
	return v
}
