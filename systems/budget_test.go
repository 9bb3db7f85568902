package systems_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/netsim"
	"github.com/oyako-net/oyako/systems"
)

// Chatter changes at every tick, in a way that cannot be predicted.
type Chatter struct {
	At    Vec2  `net:"step=1/64"`
	Tick  int32 // of the change
	Noise uint32
}

// budgetRig is a game whose changes exceed a small budget.
type budgetRig struct {
	*ecs.Game
	*netsim.Match
	chatter *donburi.ComponentType[Chatter]
	player  *netsim.Player
	peer    *replication.Peer
}

func newBudgetRig(opts ...ecs.Option) *budgetRig {
	g, random := ecs.NewGame("budget"), rand.New(rand.NewPCG(1, 1))
	m := &budgetRig{Game: g, chatter: ecs.Component[Chatter](g, opts...)}
	g.AddServerSystem(func(t *ecs.Tick) {
		for e := range t.Each(m.chatter) {
			m.chatter.Get(e).Tick, m.chatter.Get(e).Noise = int32(t.Number()), random.Uint32()
		}
	})
	return m
}

func (m *budgetRig) start(t *testing.T, c netsim.Conditions, budget int) *budgetRig {
	m.Match = netsim.NewMatch(t, m.Game, &netsim.Options{Conditions: c, Seed: 1, Server: &replication.ServerOptions{Budget: budget}})
	m.Server.OnJoin(func(p *replication.Peer) { m.peer = p })
	m.player = m.Join(nil)
	m.Converge()
	return m
}

func (m *budgetRig) spawnMany(n int, components ...donburi.IComponentType) (all []*donburi.Entry) {
	for range n {
		all = append(all, m.Server.Spawn(nil, append(components, m.chatter)...))
	}
	return all
}

// updates runs the match, and counts how often each entity changes on the client.
func (m *budgetRig) updates(d time.Duration) map[ecs.NetID]int {
	counts := map[ecs.NetID]int{}
	m.Run(3 * time.Second)
	m.player.OnChange(m.chatter, func(e *donburi.Entry) { counts[ecs.ID(e)]++ })
	m.Run(d)
	return counts
}

// bytesPerSecond runs the match, and returns the bytes a second that the server sends meanwhile.
func (m *budgetRig) bytesPerSecond(d time.Duration) float64 {
	before := m.peer.Stats().Sent.Bytes
	m.Run(d)
	return float64(m.peer.Stats().Sent.Bytes-before) / d.Seconds()
}

func TestASmallBudgetIsSharedByImportanceAndDistanceAndNothingStarves(t *testing.T) {
	for _, budget := range []int{6_000, 7_500, 9_000, 10_000} {
		t.Run(fmt.Sprint(budget), func(t *testing.T) { checkSharesOfBudget(t, budget) })
	}
}

func checkSharesOfBudget(t *testing.T, budget int) {
	m := newBudgetRig(ecs.Latest, systems.Nearby("At", 100, 0))
	boss := ecs.Kind(m.Game, "boss", ecs.With(m.chatter, systems.Importance(4)))
	m.start(t, netsim.Conditions{RTT: 100 * ms}, budget)
	own, important := m.Server.Spawn(m.peer, m.chatter), m.spawnMany(1, boss)[0]
	near, distant := m.spawnMany(200), m.spawnMany(200)
	for _, e := range distant {
		m.chatter.Get(e).At.X = 99
	}

	counts := m.updates(20 * time.Second)
	least := func(entries []*donburi.Entry) float64 {
		return float64(counts[ecs.ID(slices.MinFunc(entries, func(a, b *donburi.Entry) int { return counts[ecs.ID(a)] - counts[ecs.ID(b)] }))])
	}
	assert.InDelta(t, 600, counts[ecs.ID(own)], 3, "its own goes in every snapshot")
	assert.Greater(t, least(distant), 8.0)
	assert.InDelta(t, 4, least(near)/least(distant), 1)
	assert.InDelta(t, 4, float64(counts[ecs.ID(important)])/least(near), 1)
	assert.InEpsilon(t, budget, m.bytesPerSecond(5*time.Second), 0.03)
	m.Converge()
}

func TestALinkThatSlowsDownAndRecoversBuildsNoQueue(t *testing.T) {
	if testing.Short() {
		t.Skip("it measures bandwidth over a long match")
	}
	const narrow = 64_000 / 8
	c := netsim.Conditions{RTT: 100 * ms, Jitter: 5 * ms}
	m := newBudgetRig(ecs.Latest).start(t, c, 0)
	m.spawnMany(300)
	m.Run(3 * time.Second)
	wide := m.bytesPerSecond(2 * time.Second)
	require.Greater(t, wide, 4.0*narrow)

	c.Bandwidth = narrow
	m.player.Conn.SetConditions(c)
	m.Run(4 * time.Second)
	var worst, total time.Duration
	for range 300 {
		m.Run(100 * ms)
		worst, total = max(worst, m.peer.Stats().RTT), total+m.peer.Stats().RTT
	}
	t.Logf("round trip %v on average, %v at worst; %.0f bytes a second", total/300, worst, m.bytesPerSecond(10*time.Second))
	assert.Less(t, total/300, 200*ms, "of which a datagram takes 30 ms to pass the link")
	assert.Less(t, worst, 300*ms)
	assert.Less(t, m.peer.Stats().Loss, 0.01)
	assert.InDelta(t, 0.85, m.bytesPerSecond(10*time.Second)/narrow, 0.15)

	c.Bandwidth = 0
	m.player.Conn.SetConditions(c)
	m.Run(6 * time.Second)
	assert.InEpsilon(t, wide, m.bytesPerSecond(2*time.Second), 0.05)
	m.Converge()
}

func TestLossJitterAndALongerRouteAreNotTakenForCongestion(t *testing.T) {
	if testing.Short() {
		t.Skip("it measures bandwidth over a long match")
	}
	m := newBudgetRig(ecs.Latest).start(t, netsim.Conditions{RTT: 20 * ms}, 0)
	m.spawnMany(300)
	m.Run(3 * time.Second)
	wide := m.bytesPerSecond(2 * time.Second)
	m.player.Conn.SetConditions(netsim.Conditions{RTT: 400 * ms, Jitter: 40 * ms, Loss: 0.3})
	m.Run(10 * time.Second)
	assert.Greater(t, m.bytesPerSecond(30*time.Second), 0.95*wide)
}

func TestAThrottleHoldsBackAComponentForObserversAlone(t *testing.T) {
	m := newBudgetRig(ecs.Latest, systems.Throttle(5)).start(t, far, 0)
	own, other := m.Server.Spawn(m.peer, m.chatter), m.spawnMany(1)[0]
	counts := m.updates(10 * time.Second)
	assert.InDelta(t, 300, counts[ecs.ID(own)], 1)
	assert.InDelta(t, 50, counts[ecs.ID(other)], 1)
	m.Converge()
}

func TestAnEntityThatIsSeldomSentStillMovesSmoothly(t *testing.T) {
	m := newBudgetRig()
	m.AddServerSystem(func(t *ecs.Tick) {
		for e := range t.Each(m.chatter) {
			m.chatter.Get(e).At.X += speed * t.Seconds()
		}
	})
	m.start(t, jittery, 10_000)
	e := m.spawnMany(400)[123]
	assert.Less(t, m.updates(5 * time.Second)[ecs.ID(e)], 5*4)

	shown, _ := m.player.Entry(ecs.ID(e))
	last, steps := m.chatter.Get(shown).At.X, []float32{}
	m.player.Draw = func() {
		x := m.chatter.Get(shown).At.X
		steps = append(steps, (x-last)*60/speed)
		last = x
	}
	m.Run(10 * time.Second)
	assert.Greater(t, slices.Min(steps), float32(0.6))
	assert.Less(t, slices.Max(steps), float32(1.4))
}
