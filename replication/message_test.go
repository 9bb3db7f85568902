package replication_test

import (
	"bytes"
	"errors"
	"math"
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
)

func TestEachDeliveryKeepsItsPromise(t *testing.T) {
	eachMemoRoute(t, netsim.Options{Conditions: foulWeather}, func(t *testing.T, r memoRoute) {
		const count = 600
		ordered, unordered := logMemos(r.to, r.ordered), logMemos(r.to, r.unordered)
		unreliable, newest := logMemos(r.to, r.unreliable), logMemos(r.to, r.newest)
		for n := range count {
			for _, m := range []*memoType{r.ordered, r.unordered, r.unreliable, r.newest} {
				r.post(m, n)
			}
			r.Run(partyFrame)
		}
		r.Run(5 * time.Second)

		assert.Equal(t, memoNumbers(count), ordered.got)
		assert.Equal(t, memoNumbers(count), unordered.sorted())
		assert.False(t, slices.IsSorted(unordered.got), "unordered messages waited for each other")
		assert.InDelta(t, 0.7*count, len(unreliable.got), 0.1*count)
		assert.IsIncreasing(t, unreliable.sorted())
		assert.InDelta(t, 0.6*count, len(newest.got), 0.15*count)
		assert.IsIncreasing(t, newest.got)
	})
}

func TestHundredThousandReliableMessagesArriveOnce(t *testing.T) {
	count := 100_000
	if testing.Short() {
		count = 5000
	}
	eachMemoRoute(t, netsim.Options{Conditions: foulWeather}, func(t *testing.T, r memoRoute) {
		ordered, unordered := logMemos(r.to, r.ordered), logMemos(r.to, r.unordered)
		for n := range count / 2 {
			r.post(r.ordered, n)
			if r.post(r.unordered, n); n%500 == 0 {
				r.Run(time.Second)
			}
		}
		r.Until(ordered.has(count / 2))
		r.Until(unordered.has(count / 2))
		r.Run(2 * time.Second)
		assert.True(t, slices.Equal(memoNumbers(count/2), ordered.got))
		assert.True(t, slices.Equal(memoNumbers(count/2), unordered.sorted()))
	})
}

func TestLostMessageDelaysNeitherStateNorAnotherChannel(t *testing.T) {
	eachMemoRoute(t, netsim.Options{Conditions: fairWeather}, func(t *testing.T, r memoRoute) {
		stuck, aside := logMemos(r.to, r.ordered), logMemos(r.to, r.aside)
		prop := r.prop()
		r.player.Input = func() { r.walk(r.player.Client, 1) }
		r.Run(time.Second)

		// Every datagram that is long enough to hold the first message is lost.
		r.player.Conn.Filter(func(_ bool, datagram []byte) bool { return len(datagram) < 200 })
		require.NoError(t, r.ordered.Send(r.from, r.address, memo{Data: make([]byte, 200)}))
		r.Run(3 * partyFrame)
		r.post(r.ordered, 1)
		r.post(r.aside, 2)
		r.spot.Get(prop).X = 7
		changed, walked := false, r.spot.Get(r.avatar(r.player.Client)).X
		r.player.OnChange(r.spot, func(e *donburi.Entry) { changed = changed || ecs.ID(e) == ecs.ID(prop) })

		r.Run(fairWeather.RTT/2 + 3*partyFrame)
		assert.True(t, changed)
		assert.Equal(t, []int{2}, aside.got)
		r.Run(time.Second)
		assert.Empty(t, stuck.got)
		assert.Greater(t, r.spot.Get(r.avatar(r.player.Client)).X, walked+60)
		r.player.Conn.Filter(nil)
		r.Until(stuck.has(2))
		assert.Equal(t, []int{0, 1}, stuck.got)
	})
}

func TestRetransmissionFollowsTheRoundTrip(t *testing.T) {
	for _, rtt := range []time.Duration{20 * time.Millisecond, 600 * time.Millisecond} {
		p := throwParty(t, netsim.Conditions{RTT: rtt})
		g := p.guest()
		log := logMemos(g.Client, p.ordered)
		p.Run(5 * time.Second)
		p.say(p.ordered, p.Server, ecs.ToAll(), 0)
		sent := p.Elapsed()
		g.Conn.Filter(func(toServer bool, _ []byte) bool { return toServer || p.Elapsed() > sent+2*partyFrame })
		p.Until(log.has(1))
		assert.Greater(t, p.Elapsed()-sent, rtt*3/2)
		assert.Less(t, p.Elapsed()-sent, rtt*3/2+200*time.Millisecond)
	}
}

func TestSmallMessagesShareTheFewestDatagrams(t *testing.T) {
	p := throwParty(t, fairWeather)
	p.Network.SetMTU(576)
	g := p.guest()
	up, down := logMemos(p.Server, p.ordered), logMemos(g.Client, p.ordered)
	p.Run(time.Second)

	sizes := map[bool][]int{}
	g.Conn.Filter(func(toServer bool, datagram []byte) bool {
		sizes[toServer] = append(sizes[toServer], len(datagram))
		return true
	})
	for n := range 100 {
		p.say(p.ordered, g.Client, ecs.ToServer(), n)
		p.say(p.ordered, p.Server, ecs.ToAll(), n)
	}
	p.Run(2 * partyFrame)
	g.Conn.Filter(nil)
	// At 7 bytes and 11 bits each they take 838 bytes, and a datagram holds 552.
	for _, sent := range sizes {
		require.Len(t, sent, 2)
		assert.InDelta(t, 548, sent[0], 4)
	}
	p.Run(fairWeather.RTT)
	assert.Equal(t, memoNumbers(100), up.got)
	assert.Equal(t, memoNumbers(100), down.got)
}

func TestAcksTakeNoDatagramsOfTheirOwn(t *testing.T) {
	p := throwParty(t, fairWeather)
	g := p.guest()
	p.each = func(t *ecs.Tick) { p.say(p.ordered, t, ecs.ToAll(), 0) }
	g.Input = func() { p.say(p.ordered, g.Client, ecs.ToServer(), 0) }
	p.Run(time.Second)
	before := g.Stats()
	p.Run(10 * time.Second)
	assert.InDelta(t, 300, g.Stats().Sent.Datagrams-before.Sent.Datagrams, 2)
	assert.InDelta(t, 300, g.Stats().Received.Datagrams-before.Received.Datagrams, 2)
}

func TestMessagesDoNotWaitForASlowSendRate(t *testing.T) {
	p := planParty(t, ecs.SendRate(2), ecs.ClientSendRate(5)).begin(netsim.Options{})
	g := p.guest()
	p.ask.On(p.Server, func(_ *ecs.Tick, _ ecs.Received[memo], reply *ecs.Reply[string]) { reply.Send("") })
	p.Run(5 * time.Second)
	before := g.Stats().Received.Datagrams
	p.Run(10 * time.Second)
	assert.LessOrEqual(t, g.Stats().Received.Datagrams-before, int64(45), "acks alone go four times a second at most")
	for range 5 {
		asked, answered := p.Elapsed(), false
		require.NoError(t, p.ask.Ask(g.Client, ecs.ToServer(), memo{}, time.Minute, func(*ecs.Tick, string, error) { answered = true }))
		p.Until(func() bool { return answered })
		assert.Less(t, p.Elapsed()-asked, 150*time.Millisecond)
	}
}

func TestMebibyteMessageHoldsUpNothing(t *testing.T) {
	weather := netsim.Conditions{RTT: 100 * time.Millisecond, Loss: 0.05}
	eachMemoRoute(t, netsim.Options{Conditions: weather}, func(t *testing.T, r memoRoute) {
		sent, got := make([]byte, 1<<20-16), []byte(nil)
		_, _ = rand.NewChaCha8([32]byte{}).Read(sent)
		r.ordered.On(r.to, func(_ *ecs.Tick, m ecs.Received[memo]) { got = m.Value.Data })
		aside, prop := logMemos(r.to, r.aside), r.prop()
		r.each = func(t *ecs.Tick) { r.spot.Get(prop).X = float32(t.Number()) }
		r.player.Input = func() { r.walk(r.player.Client, float32(r.player.Tick()%2)) }
		r.Run(2 * time.Second)
		before := r.peer(r.player.Client).Stats()

		require.NoError(t, r.ordered.Send(r.from, r.address, memo{Data: sent}))
		r.post(r.aside, 0)
		r.Run(500 * time.Millisecond)
		assert.Len(t, aside.got, 1)
		assert.Nil(t, got)
		shown, _ := r.player.Entry(ecs.ID(prop))
		r.Until(func() bool {
			require.InDelta(t, r.Server.Tick(), r.spot.Get(shown).X, 18, "state is over 300 ms old")
			return got != nil
		})
		assert.True(t, bytes.Equal(sent, got))
		after := r.peer(r.player.Client).Stats()
		assert.Less(t, 20*(after.LateInputs-before.LateInputs), after.Inputs-before.Inputs)
	})
}

func TestOversizeMessageIsAnError(t *testing.T) {
	eachMemoRoute(t, netsim.Options{}, func(t *testing.T, r memoRoute) {
		assert.ErrorIs(t, r.ordered.Send(r.from, r.address, memo{Data: make([]byte, 1<<20)}), ecs.ErrTooLarge)
	})
}

func TestFullQueueIsAnErrorAndLosesNothing(t *testing.T) {
	for _, name := range []string{"plain", "with a reference"} {
		t.Run(name, func(t *testing.T) {
			eachMemoRoute(t, netsim.Options{}, func(t *testing.T, r memoRoute) {
				log, m := logMemos(r.to, r.ordered), memo{Data: make([]byte, 100_000)}
				if name != "plain" && r.from == r.Server {
					m.About = r.prop().Entity()
				}
				err := error(nil)
				for m.N = -1; err == nil; err = r.ordered.Send(r.from, r.address, m) {
					m.N++
				}
				require.ErrorIs(t, err, ecs.ErrQueueFull)
				assert.InDelta(t, 34, m.N, 1)
				r.Until(log.has(m.N))
				r.post(r.ordered, m.N)
				r.Run(time.Second)
				assert.Equal(t, memoNumbers(m.N+1), log.got)
			})
		})
	}
}

func TestOneFullQueueKeepsNothingFromOthers(t *testing.T) {
	p := throwParty(t, netsim.Conditions{})
	deaf, keen := p.guest(), p.guest()
	deaf.Stall(time.Hour)
	for size := 1 << 19; size > 0; size /= 2 {
		for p.ordered.Send(p.Server, ecs.ToPeer(deaf.ID()), memo{Data: make([]byte, size)}) == nil {
			continue
		}
	}
	log := logMemos(keen.Client, p.ordered)
	err := p.ordered.Send(p.Server, ecs.ToAll(), memo{Data: make([]byte, 100)})
	assert.ErrorIs(t, err, ecs.ErrQueueFull)
	assert.ErrorContains(t, err, "player 1")
	p.Until(log.has(1))
}

func TestAddressesReachWhomTheyName(t *testing.T) {
	p := throwParty(t, fairWeather)
	a, b, c := p.guest(), p.guest(), p.guest()
	logs := []*memoLog{logMemos(a.Client, p.ordered), logMemos(b.Client, p.ordered), logMemos(c.Client, p.ordered)}
	for n, to := range []ecs.Address{
		ecs.ToAll(), ecs.ToPeer(a.ID()), ecs.ToAll().But(a.ID()), ecs.ToOwner(p.avatar(b.Client)),
		ecs.ToEntity(p.avatar(a.Client)), ecs.ToEntity(p.avatar(a.Client)).But(c.ID()),
	} {
		p.say(p.ordered, p.Server, to, n)
	}
	var from ecs.PeerID
	p.ordered.On(p.Server, func(_ *ecs.Tick, r ecs.Received[memo]) { from = r.From })
	p.say(p.ordered, b.Client, ecs.ToServer(), 0)
	p.Run(time.Second)

	assert.Equal(t, []int{0, 1, 4, 5}, logs[0].got)
	assert.Equal(t, []int{0, 2, 3, 4, 5}, logs[1].got)
	assert.Equal(t, []int{0, 2, 4}, logs[2].got)
	assert.Equal(t, b.ID(), from)
}

func TestUnusableAddressIsAnError(t *testing.T) {
	p := throwParty(t, fairWeather)
	g := p.guest()
	gone, successor := p.prop(), p.prop()
	ecs.SetOwner(successor, g.ID())
	local := p.Server.World().Entry(p.Server.World().Create(ecs.Local, p.spot))
	unowned := ecs.ToOwner(gone)
	gone.Remove()
	for i, to := range []ecs.Address{
		{}, ecs.ToServer(), ecs.ToPeer(9), unowned, ecs.ToOwner(gone), ecs.ToEntity(gone), ecs.ToEntity(local), ecs.ToPeer(g.ID()).But(2),
	} {
		assert.ErrorIs(t, p.ordered.Send(p.Server, to, memo{}), ecs.ErrUnreachable, i)
	}
	for i, to := range []ecs.Address{{}, ecs.ToAll(), ecs.ToPeer(g.ID()), ecs.ToEntity(p.mine(g.Client)).But(2)} {
		assert.ErrorIs(t, p.ordered.Send(g.Client, to, memo{}), ecs.ErrUnreachable, i)
	}
	require.NoError(t, errors.Join(g.Close(), p.Server.Close("")))
	assert.ErrorIs(t, p.ordered.Send(g.Client, ecs.ToServer(), memo{}), ecs.ErrUnreachable)
	assert.ErrorIs(t, p.ordered.Send(p.Server, ecs.ToAll(), memo{}), ecs.ErrUnreachable)
}

func TestMessagesSentAroundJoiningArrive(t *testing.T) {
	p := throwParty(t, foulWeather)
	p.Server.OnJoin(func(peer *replication.Peer) { p.say(p.ordered, p.Server, ecs.ToPeer(peer.ID()), 0) })
	g := p.Join(nil)
	up, down := logMemos(p.Server, p.ordered), logMemos(g.Client, p.ordered)
	g.OnJoin(func(ecs.PeerID) { assert.Empty(t, down.got) })
	p.say(p.ordered, g.Client, ecs.ToServer(), 0)
	p.Until(up.has(1))
	p.Until(down.has(1))
}

func TestReliableMessagesAreNeverDroppedInSilence(t *testing.T) {
	p := throwParty(t, fairWeather)
	leaver, kicked, last := p.guest(), p.guest(), p.guest()

	p.say(p.ordered, p.Server, ecs.ToPeer(last.ID()), 0)
	p.say(p.ordered, last.Client, ecs.ToServer(), 0)
	p.Run(time.Second)
	assert.EqualValues(t, 1, last.Stats().Undelivered, "it has no handler")
	assert.EqualValues(t, 1, p.peer(last.Client).Stats().Undelivered)

	p.Network.SetConditions(netsim.Conditions{Loss: 1})
	p.say(p.ordered, leaver.Client, ecs.ToServer(), 0)
	assert.ErrorIs(t, leaver.Close(), replication.ErrUndelivered)
	p.say(p.ordered, p.Server, ecs.ToEntity(p.prop()), 0)
	p.peer(kicked.Client).Kick("")
	p.Run(time.Second)
	assert.ErrorIs(t, p.left[kicked.ID()], replication.ErrUndelivered)
	assert.ErrorIs(t, p.Server.Close(""), replication.ErrUndelivered)
}

func TestReplayedTickSendsNothingAgain(t *testing.T) {
	p := planParty(t)
	var live []int
	p.game.AddSystem(func(t *ecs.Tick) {
		if t.IsServer() {
			return
		}
		if p.say(p.ordered, t, ecs.ToServer(), int(t.Number())); !t.IsReplay() {
			live = append(live, int(t.Number()))
		}
	})
	p.begin(netsim.Options{Conditions: fairWeather})
	log, g := logMemos(p.Server, p.ordered), p.guest()
	for range 10 {
		p.spot.Get(p.avatar(g.Client)).X += 5
		p.Run(200 * time.Millisecond)
	}
	p.Converge()
	p.Until(log.has(len(live)))
	assert.Greater(t, g.Stats().ReplayedTicks, int64(30))
	assert.Equal(t, live[:len(log.got)], log.got)
}

func TestClientCannotSendNaN(t *testing.T) {
	p := planParty(t)
	ratio := ecs.Message[float64](p.game, ecs.Ordered)
	g := p.begin(netsim.Options{}).guest()
	assert.Error(t, ratio.Send(g.Client, ecs.ToServer(), math.NaN()))
	assert.NoError(t, ratio.Send(p.Server, ecs.ToAll(), math.Inf(1)))
}

func TestMistakesInMessagesAreNamed(t *testing.T) {
	g := ecs.NewGame("mistaken")
	ecs.Message[memo](g, ecs.Ordered)
	ecs.Message[memo](g, ecs.Unordered, ecs.Channel("chat"))
	ecs.Message[[]int](g, ecs.Ordered)
	ecs.Message[guestSpot](g, ecs.Sequenced, ecs.Channel("chat"))
	ecs.Message[guestStride](g, 9)
	ecs.Message[struct{ C chan int }](g, ecs.Ordered, ecs.Name("pipe"))
	for _, want := range []string{"two messages are called memo", "[]int has no name", "drop its Channel", "Delivery(9)", "pipe cannot be encoded"} {
		assert.ErrorContains(t, g.Check(), want)
	}
	other := throwParty(t, netsim.Conditions{})
	assert.Panics(t, func() { _ = planParty(t).ordered.Send(other.Server, ecs.ToAll(), memo{}) })
}
