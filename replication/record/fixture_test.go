package record_test

import (
	"bytes"
	"fmt"
	"math"
	"net/netip"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/components"
	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/netsim"
	"github.com/oyako-net/oyako/replication/record"
	"github.com/oyako-net/oyako/systems"
)

// The parade is a game that follows a script, and has every type of field. Its declared names are in testdata/format1.oyako.
type (
	Place struct {
		Pos     components.Vec2 `net:"min=-512,max=512,step=1/64"`
		Height  float64         `net:"min=0.3,max=9,step=0.1"`
		Heading float32         `net:"angle,bits=10"`
	}
	Kit struct {
		Lit    bool
		Level  int8 `net:"min=-5,max=5"`
		Serial uint64
		Mass   float32
		Charge float64
		Turn   components.Quat `net:"quat"`
		Slots  [2]int32
		Name   string
		Flag   []byte
		Home   netip.Addr
		Bag    map[string]Item
		Leader donburi.Entity
		Purse  int `net:"owner"`
	}
	Item struct {
		Count int
		From  donburi.Entity
	}
	Plan  struct{ Text string }
	Clock struct{ Seconds int }
	Cheer struct {
		Tick int64
		For  donburi.Entity
	}
	Heckle struct{}
)

var (
	parade   = ecs.NewGame("parade", ecs.TickRate(60), ecs.SendRate(20))
	place    = ecs.Component[Place](parade, systems.Nearby("Pos", 5, 1))
	kit      = ecs.Component[Kit](parade, ecs.Latest)
	plans    = ecs.Component[Plan](parade, ecs.OwnerOnly)
	hat      = ecs.Tag(parade, "hat")
	clock    = ecs.Resource[Clock](parade, ecs.Latest)
	marcher  = ecs.Kind(parade, "marcher", ecs.Has(place, kit, plans, hat))
	confetti = ecs.Kind(parade, "confetti", ecs.With(place, ecs.Field("Pos", "step=1/2")), ecs.ClientSpawned(4))
	cheers   = ecs.Message[Cheer](parade, ecs.Ordered)
	heckles  = ecs.Message[Heckle](parade, ecs.Ordered)
)

const (
	teleportTick = 200 // the marchers teleport
	levelTick    = 400
)

func init() { parade.AddServerSystem(runParade) }

func runParade(t *ecs.Tick) {
	n := t.Number()
	clock.Get(t.World()).Seconds = int(n / 60)
	if n%90 == 1 {
		place.Get(t.Spawn(confetti)).Pos.Y = float32(n) / 7
	}
	var lastConfetti donburi.Entity
	for e := range t.Each(confetti) {
		lastConfetti = e.Entity()
		if n%90 == 50 {
			_ = cheers.Send(t, ecs.ToEntity(e), Cheer{Tick: n})
			t.Despawn(e)
		}
	}
	for e := range t.Each(marcher) {
		p := place.Get(e)
		*p = Place{components.Vec2{X: p.Pos.X + 0.05}, float64(n%100) / 9, float32(n) / 10}
		if n == teleportTick {
			p.Pos.X += 100
			systems.Teleport(t, e)
		}
		switch n % 150 {
		case 0:
			e.RemoveComponent(hat)
		case 75:
			e.AddComponent(hat)
		}
		s := n / 30
		kit.SetValue(e, Kit{
			Lit: s%2 == 0, Level: int8(s - 9), Serial: math.MaxUint64 - uint64(s), Mass: float32(s) / 3, Charge: -float64(s) / 3,
			Turn: components.Quat{X: float32(s) / 32, W: 0.75}, Slots: [2]int32{1, -int32(s)}, Name: fmt.Sprint("né ", s), Flag: []byte{0, byte(s)},
			Home: netip.AddrFrom4([4]byte{127, 0, 0, byte(s)}), Bag: map[string]Item{"drum": {int(s), lastConfetti}, "fife": {}}, Leader: lastConfetti, Purse: 7,
		})
		plans.Get(e).Text = "secret"
		if n%100 == 3 {
			_ = cheers.Send(t, ecs.ToAll(), Cheer{n, e.Entity()})
			_ = cheers.Send(t, ecs.ToOwner(e), Cheer{Tick: -1})
		}
	}
}

// newParade starts a match with one player, who has a marcher.
func newParade(t testing.TB) *netsim.Match {
	m := netsim.NewMatch(t, parade, nil)
	m.Server.OnJoin(func(p *replication.Peer) { m.Server.Spawn(p, marcher) })
	m.Join(nil)
	return m
}

// recordMatch records a match while play runs it. It returns the file, and what the server held at each snapshot.
func recordMatch(t testing.TB, m *netsim.Match, play func()) ([]byte, history) {
	file := new(bytes.Buffer)
	recorder, truth := record.Start(m.Server, file, nil), trackHistory(m.Server)
	play()
	recorder.Stop()
	require.NoError(t, recorder.Wait(t.Context()))
	return file.Bytes(), truth
}

// recordParade records 11 s, which is three blocks.
func recordParade(t testing.TB) ([]byte, history) {
	m := newParade(t)
	return recordMatch(t, m, func() {
		m.Until(func() bool { return m.Server.Tick() == levelTick })
		m.Server.ChangeLevel("square", marcher)
		m.Until(func() bool { return m.Server.Tick() == 660 })
	})
}

func open(t testing.TB, file []byte) *record.Recording {
	t.Helper()
	recording, err := record.Open(bytes.NewReader(file), int64(len(file)))
	require.NoError(t, err)
	return recording
}

// viewer is a playback on virtual time.
type viewer struct {
	*record.Playback
	t   testing.TB
	now time.Time
}

const frameTime = time.Second / 60

func watch(t testing.TB, game *ecs.Game, file []byte) *viewer {
	t.Helper()
	p, err := record.NewPlayback(game, ecs.NewWorld(), open(t, file), nil)
	require.NoError(t, err)
	return &viewer{Playback: p, t: t}
}

func (v *viewer) frame() error {
	v.now = v.now.Add(frameTime)
	return v.Update(v.now)
}

// play runs some frames, or fewer if the recording ends, and calls draw, which may be nil, after each.
func (v *viewer) play(frames int, draw func()) {
	v.t.Helper()
	for ; frames > 0 && !v.Ended(); frames-- {
		require.NoError(v.t, v.frame())
		if draw != nil {
			draw()
		}
	}
}

const toTheEnd = 1 << 20

func first(t testing.TB, w donburi.World, c donburi.IComponentType) *donburi.Entry {
	t.Helper()
	for e := range ecs.All(w, c) {
		return e
	}
	require.FailNow(t, "there is no "+c.Name())
	return nil
}
