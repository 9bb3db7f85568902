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
	Wheel struct{ Turn float32 }
	Horn  struct{ Held bool }
	Gauge struct{ Level float32 }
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
	badge  = ecs.Component[Badge](game, ecs.ClientAuthoritative, ecs.Validate(validateBadge))
	drift  = ecs.Component[Drift](game, ecs.ClientSimulated, systems.Simulate(func(d *Drift, seconds float32) { d.X += seconds }, 0.01))
	horn   = ecs.Input[Horn](game, ecs.Shared)
	_      = ecs.Component[Gauge](game, systems.Throttle(2))
	_      = ecs.Kind(game, "car", ecs.Has(horn), ecs.With(ecs.Component[Wheel](game), ecs.PredictedByAll))
	frozen = ecs.Tag(game, "Frozen")
	score  = ecs.Resource[Score](game)
	player = ecs.Kind(game, "player", ecs.Has(keys, body, badge))
	sign   = ecs.Kind(game, "sign", ecs.Has(badge), ecs.ClientSpawned(1))
	spark  = ecs.Kind(game, "spark", ecs.With(body, ecs.OthersOnly, ecs.ServerAuthoritative), ecs.Reliable())
	chat   = ecs.Message[Chat](game, ecs.Ordered)
	puff   = ecs.Message[Puff](game, ecs.Unreliable)
	sum    = ecs.Request[Sum, int](game)
	// seenX is how far along X the last player to jump saw a frozen body.
	seenX = ecs.LocalResource[float32](game)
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
				*seenX.Get(t.World()) = seen.Pos.X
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

func validateBadge(w ecs.Write[Badge]) bool { return w.New.Text != "rude" }

type (
	table = map[string]any
	list  = []any
)

// testServer is a server with a gateway, on virtual time.
type testServer struct {
	*replication.Server
	t        testing.TB
	listener *gateway.Listener
	clients  []*testClient
}

func withServer(t *testing.T, server *replication.ServerOptions, opts *gateway.Options, test func(*testServer)) {
	synctest.Test(t, func(t *testing.T) {
		srv, err := replication.NewServer(game, ecs.NewWorld(), server)
		require.NoError(t, err)
		s := &testServer{Server: srv, t: t}
		s.listener, err = gateway.NewListener(game, opts)
		require.NoError(t, err)
		t.Cleanup(func() { time.Sleep(time.Minute) }) // until no session waits to be resumed
		srv.Listen(s.listener)
		srv.OnJoin(func(p *replication.Peer) { srv.Spawn(p, player) })
		test(s)
	})
}

func (s *testServer) run(d time.Duration) {
	for end := time.Now().Add(d); time.Now().Before(end); {
		_ = s.Update(time.Now())
		time.Sleep(time.Second / 60)
		synctest.Wait()
		for _, v := range s.clients {
			v.read()
		}
	}
}

func (s *testServer) settle() { s.run(time.Second / 2) }

func (s *testServer) dial() *testClient {
	v := &testClient{testServer: s, chanStream: chanStream{toGateway: make(chan []byte, 4096), toClient: make(chan []byte), closed: make(chan struct{})}, world: map[int64]table{}}
	var served sync.WaitGroup
	ctx, stop := context.WithCancel(context.Background())
	served.Go(func() { s.listener.Serve(ctx, v.chanStream, gateway.Caller{Transport: "test", Remote: "192.0.2.7:9"}) })
	s.t.Cleanup(served.Wait)
	s.t.Cleanup(stop)
	s.clients = append(s.clients, v)
	return v
}

func (s *testServer) join() *testClient { return s.joinWith(table{}) }

func (s *testServer) joinWith(hello table) *testClient {
	v := s.dial()
	first := table{"type": "hello", "version": 1}
	maps.Copy(first, hello)
	v.acks = first["version"] == 2
	v.send(first)
	s.settle()
	return v
}

// chanStream is a stream without any buffer toward the client. A nil frame to the gateway stands for a page that is closed.
type chanStream struct {
	toGateway, toClient chan []byte
	closed              chan struct{}
}

func (w chanStream) Receive() ([]byte, error) {
	select {
	case frame, ok := <-w.toGateway:
		if ok && frame == nil {
			return nil, gateway.ErrGoingAway
		}
		if ok {
			return frame, nil
		}
	case <-w.closed:
	}
	return nil, io.EOF
}

func (w chanStream) Send(frame []byte) error {
	select {
	case w.toClient <- frame:
		return nil
	case <-w.closed:
		return io.ErrClosedPipe
	}
}

func (w chanStream) Close() { close(w.closed) }

// testClient is a plain client, which keeps a copy of the world and checks that events come in a valid order.
type testClient struct {
	*testServer
	chanStream
	stalled bool
	acks    bool  // it acknowledges each frame
	sent    int64 // frames
	tick    int64
	secret  string
	frames  int
	events  []table
	peer    int64
	world   map[int64]table // by id: "owner", "kind" and each component
}

func (v *testClient) send(frame table) {
	data, err := msgpack.Marshal(frame)
	require.NoError(v.t, err)
	v.toGateway <- data
	v.sent++
}

func (v *testClient) write(set table) { v.send(table{"type": "write", "id": v.me(), "set": set}) }

func (v *testClient) read() {
	for !v.stalled {
		select {
		case frame := <-v.toClient:
			var events []table
			d := msgpack.NewDecoder(bytes.NewReader(frame))
			d.UseLooseInterfaceDecoding(true)
			d.SetMapDecoder(decodeTable)
			require.NoError(v.t, d.Decode(&events))
			for _, e := range events {
				v.apply(signed(e).(table))
			}
			if events[0]["type"] != "resumed" {
				v.frames++
			}
			if v.acks && events[0]["type"] != "resumed" {
				v.send(table{"type": "ack"})
			}
			synctest.Wait()
		default:
			return
		}
	}
}

func (v *testClient) apply(e table) {
	v.events = append(v.events, e)
	id, _ := e["id"].(int64)
	set, _ := e["set"].(table)
	if id != 0 {
		require.Equal(v.t, e["type"] != "spawn", v.world[id] != nil, "%v", e)
	}
	switch e["type"] {
	case "welcome":
		v.peer = e["peer"].(int64)
		v.secret, _ = e["secret"].(string)
	case "tick":
		v.tick = e["tick"].(int64)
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
func (v *testClient) take(types ...string) []table {
	events := slices.DeleteFunc(v.events, func(e table) bool { return !slices.Contains(types, e["type"].(string)) })
	v.events = nil
	return events
}

func (v *testClient) bye() string {
	events := v.take("bye")
	require.Len(v.t, events, 1)
	return events[0]["reason"].(string)
}

// avatar is the client's player on the server.
func (v *testClient) avatar() *donburi.Entry {
	for e := range ecs.All(v.World(), player) {
		if int64(ecs.Owner(e)) == v.peer {
			return e
		}
	}
	return nil
}

func (v *testClient) me() int64 { return idOf(v.avatar()) }

func (v *testClient) sees(id int64, component string) table {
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
