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
	eachRoute(t, netsim.Options{Conditions: lossyNet}, func(t *testing.T, r route) {
		const count = 600
		ordered, unordered := logMessages(r.to, r.ordered), logMessages(r.to, r.unordered)
		unreliable, sequenced := logMessages(r.to, r.unreliable), logMessages(r.to, r.sequenced)
		for n := range count {
			for _, m := range []*messageType{r.ordered, r.unordered, r.unreliable, r.sequenced} {
				r.sendNumber(m, n)
			}
			r.Run(frameTime)
		}
		r.Run(5 * time.Second)

		assert.Equal(t, numbersBelow(count), ordered.got)
		assert.Equal(t, numbersBelow(count), unordered.sorted())
		assert.False(t, slices.IsSorted(unordered.got), "unordered messages waited for each other")
		assert.InDelta(t, 0.7*count, len(unreliable.got), 0.1*count)
		assert.IsIncreasing(t, unreliable.sorted())
		assert.InDelta(t, 0.6*count, len(sequenced.got), 0.15*count)
		assert.IsIncreasing(t, sequenced.got)
	})
}

func TestHundredThousandReliableMessagesArriveOnce(t *testing.T) {
	count := 100_000
	if testing.Short() {
		count = 5000
	}
	eachRoute(t, netsim.Options{Conditions: lossyNet}, func(t *testing.T, r route) {
		ordered, unordered := logMessages(r.to, r.ordered), logMessages(r.to, r.unordered)
		for n := range count / 2 {
			r.sendNumber(r.ordered, n)
			r.sendNumber(r.unordered, n)
			if n%500 == 0 {
				r.Run(time.Second)
			}
		}
		r.Until(ordered.has(count / 2))
		r.Until(unordered.has(count / 2))
		r.Run(2 * time.Second)
		assert.True(t, slices.Equal(numbersBelow(count/2), ordered.got))
		assert.True(t, slices.Equal(numbersBelow(count/2), unordered.sorted()))
	})
}

func TestLostMessageDelaysNeitherStateNorAnotherChannel(t *testing.T) {
	eachRoute(t, netsim.Options{Conditions: cleanNet}, func(t *testing.T, r route) {
		stuck, chat := logMessages(r.to, r.ordered), logMessages(r.to, r.chat)
		object := r.spawnUnowned()
		r.player.Input = func() { r.walk(r.player.Client, 1) }
		r.Run(time.Second)

		// Every datagram that is long enough to hold the first message is lost.
		r.player.Conn.Filter(func(_ bool, datagram []byte) bool { return len(datagram) < 200 })
		require.NoError(t, r.ordered.Send(r.from, r.address, messageBody{Data: make([]byte, 200)}))
		r.Run(3 * frameTime)
		r.sendNumber(r.ordered, 1)
		r.sendNumber(r.chat, 2)
		r.position.Get(object).X = 7
		changed, walked := false, r.position.Get(r.avatar(r.player.Client)).X
		r.player.OnChange(r.position, func(e *donburi.Entry) { changed = changed || ecs.ID(e) == ecs.ID(object) })

		r.Run(cleanNet.RTT/2 + 3*frameTime)
		assert.True(t, changed)
		assert.Equal(t, []int{2}, chat.got)
		r.Run(time.Second)
		assert.Empty(t, stuck.got)
		assert.Greater(t, r.position.Get(r.avatar(r.player.Client)).X, walked+60)
		r.player.Conn.Filter(nil)
		r.Until(stuck.has(2))
		assert.Equal(t, []int{0, 1}, stuck.got)
	})
}

func TestRetransmissionFollowsTheRoundTrip(t *testing.T) {
	for _, rtt := range []time.Duration{20 * time.Millisecond, 600 * time.Millisecond} {
		m := startWalkMatch(t, netsim.Conditions{RTT: rtt})
		p := m.addPlayer()
		log := logMessages(p.Client, m.ordered)
		m.Run(5 * time.Second)
		m.send(m.ordered, m.Server, ecs.ToAll(), 0)
		sent := m.Elapsed()
		p.Conn.Filter(func(toServer bool, _ []byte) bool { return toServer || m.Elapsed() > sent+2*frameTime })
		m.Until(log.has(1))
		assert.Greater(t, m.Elapsed()-sent, rtt*3/2)
		assert.Less(t, m.Elapsed()-sent, rtt*3/2+200*time.Millisecond)
	}
}

func TestSmallMessagesShareTheFewestDatagrams(t *testing.T) {
	m := startWalkMatch(t, cleanNet)
	m.Network.SetMTU(576)
	p := m.addPlayer()
	up, down := logMessages(m.Server, m.ordered), logMessages(p.Client, m.ordered)
	m.Run(time.Second)

	sizes := map[bool][]int{}
	p.Conn.Filter(func(toServer bool, datagram []byte) bool {
		sizes[toServer] = append(sizes[toServer], len(datagram))
		return true
	})
	for n := range 100 {
		m.send(m.ordered, p.Client, ecs.ToServer(), n)
		m.send(m.ordered, m.Server, ecs.ToAll(), n)
	}
	m.Run(2 * frameTime)
	p.Conn.Filter(nil)
	// At 7 bytes and 11 bits each they take 838 bytes, and a datagram holds 552.
	for _, sent := range sizes {
		require.Len(t, sent, 2)
		assert.InDelta(t, 548, sent[0], 4)
	}
	m.Run(cleanNet.RTT)
	assert.Equal(t, numbersBelow(100), up.got)
	assert.Equal(t, numbersBelow(100), down.got)
}

func TestAcksTakeNoDatagramsOfTheirOwn(t *testing.T) {
	m := startWalkMatch(t, cleanNet)
	p := m.addPlayer()
	m.everyTick = func(t *ecs.Tick) { m.send(m.ordered, t, ecs.ToAll(), 0) }
	p.Input = func() { m.send(m.ordered, p.Client, ecs.ToServer(), 0) }
	m.Run(time.Second)
	before := p.Stats()
	m.Run(10 * time.Second)
	assert.InDelta(t, 300, p.Stats().Sent.Datagrams-before.Sent.Datagrams, 2)
	assert.InDelta(t, 300, p.Stats().Received.Datagrams-before.Received.Datagrams, 2)
}

func TestMessagesDoNotWaitForASlowSendRate(t *testing.T) {
	m := declareWalkGame(t, ecs.SendRate(2), ecs.ClientSendRate(5)).start(netsim.Options{})
	p := m.addPlayer()
	m.request.On(m.Server, func(_ *ecs.Tick, _ ecs.Received[messageBody], reply *ecs.Reply[string]) { reply.Send("") })
	m.Run(5 * time.Second)
	before := p.Stats().Received.Datagrams
	m.Run(10 * time.Second)
	assert.LessOrEqual(t, p.Stats().Received.Datagrams-before, int64(45), "acks alone go four times a second at most")
	for range 5 {
		asked, answered := m.Elapsed(), false
		require.NoError(t, m.request.Ask(p.Client, ecs.ToServer(), messageBody{}, time.Minute, func(*ecs.Tick, string, error) { answered = true }))
		m.Until(func() bool { return answered })
		assert.Less(t, m.Elapsed()-asked, 150*time.Millisecond)
	}
}

func TestMebibyteMessageHoldsUpNothing(t *testing.T) {
	conditions := netsim.Conditions{RTT: 100 * time.Millisecond, Loss: 0.05}
	eachRoute(t, netsim.Options{Conditions: conditions}, func(t *testing.T, r route) {
		sent, got := make([]byte, 1<<20-16), []byte(nil)
		_, _ = rand.NewChaCha8([32]byte{}).Read(sent)
		r.ordered.On(r.to, func(_ *ecs.Tick, m ecs.Received[messageBody]) { got = m.Value.Data })
		chat, object := logMessages(r.to, r.chat), r.spawnUnowned()
		r.everyTick = func(t *ecs.Tick) { r.position.Get(object).X = float32(t.Number()) }
		r.player.Input = func() { r.walk(r.player.Client, float32(r.player.Tick()%2)) }
		r.Run(2 * time.Second)
		before := r.peer(r.player.Client).Stats()

		require.NoError(t, r.ordered.Send(r.from, r.address, messageBody{Data: sent}))
		r.sendNumber(r.chat, 0)
		r.Run(500 * time.Millisecond)
		assert.Len(t, chat.got, 1)
		assert.Nil(t, got)
		shown, _ := r.player.Entry(ecs.ID(object))
		r.Until(func() bool {
			require.InDelta(t, r.Server.Tick(), r.position.Get(shown).X, 18, "state is over 300 ms old")
			return got != nil
		})
		assert.True(t, bytes.Equal(sent, got))
		after := r.peer(r.player.Client).Stats()
		assert.Less(t, 20*(after.LateInputs-before.LateInputs), after.Inputs-before.Inputs)
	})
}

func TestOversizeMessageIsAnError(t *testing.T) {
	eachRoute(t, netsim.Options{}, func(t *testing.T, r route) {
		assert.ErrorIs(t, r.ordered.Send(r.from, r.address, messageBody{Data: make([]byte, 1<<20)}), ecs.ErrTooLarge)
	})
}

func TestFullQueueIsAnErrorAndLosesNothing(t *testing.T) {
	for _, name := range []string{"plain", "with a reference"} {
		t.Run(name, func(t *testing.T) {
			eachRoute(t, netsim.Options{}, func(t *testing.T, r route) {
				log, m := logMessages(r.to, r.ordered), messageBody{Data: make([]byte, 100_000)}
				if name != "plain" && r.from == r.Server {
					m.About = r.spawnUnowned().Entity()
				}
				err := error(nil)
				for m.N = -1; err == nil; err = r.ordered.Send(r.from, r.address, m) {
					m.N++
				}
				require.ErrorIs(t, err, ecs.ErrQueueFull)
				assert.InDelta(t, 34, m.N, 1)
				r.Until(log.has(m.N))
				r.sendNumber(r.ordered, m.N)
				r.Run(time.Second)
				assert.Equal(t, numbersBelow(m.N+1), log.got)
			})
		})
	}
}

func TestOneFullQueueKeepsNothingFromOthers(t *testing.T) {
	m := startWalkMatch(t, netsim.Conditions{})
	stalled, reading := m.addPlayer(), m.addPlayer()
	stalled.Stall(time.Hour)
	for size := 1 << 19; size > 0; size /= 2 {
		for m.ordered.Send(m.Server, ecs.ToPeer(stalled.ID()), messageBody{Data: make([]byte, size)}) == nil {
			continue
		}
	}
	log := logMessages(reading.Client, m.ordered)
	err := m.ordered.Send(m.Server, ecs.ToAll(), messageBody{Data: make([]byte, 100)})
	assert.ErrorIs(t, err, ecs.ErrQueueFull)
	assert.ErrorContains(t, err, "player 1")
	m.Until(log.has(1))
}

func TestAddressesReachWhomTheyName(t *testing.T) {
	m := startWalkMatch(t, cleanNet)
	a, b, c := m.addPlayer(), m.addPlayer(), m.addPlayer()
	logs := []*messageLog{logMessages(a.Client, m.ordered), logMessages(b.Client, m.ordered), logMessages(c.Client, m.ordered)}
	for n, to := range []ecs.Address{
		ecs.ToAll(), ecs.ToPeer(a.ID()), ecs.ToAll().But(a.ID()), ecs.ToOwner(m.avatar(b.Client)),
		ecs.ToEntity(m.avatar(a.Client)), ecs.ToEntity(m.avatar(a.Client)).But(c.ID()),
	} {
		m.send(m.ordered, m.Server, to, n)
	}
	var from ecs.PeerID
	m.ordered.On(m.Server, func(_ *ecs.Tick, r ecs.Received[messageBody]) { from = r.From })
	m.send(m.ordered, b.Client, ecs.ToServer(), 0)
	m.Run(time.Second)

	assert.Equal(t, []int{0, 1, 4, 5}, logs[0].got)
	assert.Equal(t, []int{0, 2, 3, 4, 5}, logs[1].got)
	assert.Equal(t, []int{0, 2, 4}, logs[2].got)
	assert.Equal(t, b.ID(), from)
}

func TestUnusableAddressIsAnError(t *testing.T) {
	m := startWalkMatch(t, cleanNet)
	p := m.addPlayer()
	gone, successor := m.spawnUnowned(), m.spawnUnowned()
	ecs.SetOwner(successor, p.ID())
	local := m.Server.World().Entry(m.Server.World().Create(ecs.Local, m.position))
	unowned := ecs.ToOwner(gone)
	gone.Remove()
	for i, to := range []ecs.Address{
		{}, ecs.ToServer(), ecs.ToPeer(9), unowned, ecs.ToOwner(gone), ecs.ToEntity(gone), ecs.ToEntity(local), ecs.ToPeer(p.ID()).But(2),
	} {
		assert.ErrorIs(t, m.ordered.Send(m.Server, to, messageBody{}), ecs.ErrUnreachable, i)
	}
	for i, to := range []ecs.Address{{}, ecs.ToAll(), ecs.ToPeer(p.ID()), ecs.ToEntity(m.mine(p.Client)).But(2)} {
		assert.ErrorIs(t, m.ordered.Send(p.Client, to, messageBody{}), ecs.ErrUnreachable, i)
	}
	require.NoError(t, errors.Join(p.Close(), m.Server.Close("")))
	assert.ErrorIs(t, m.ordered.Send(p.Client, ecs.ToServer(), messageBody{}), ecs.ErrUnreachable)
	assert.ErrorIs(t, m.ordered.Send(m.Server, ecs.ToAll(), messageBody{}), ecs.ErrUnreachable)
}

func TestMessagesSentAroundJoiningArrive(t *testing.T) {
	m := startWalkMatch(t, lossyNet)
	m.Server.OnJoin(func(peer *replication.Peer) { m.send(m.ordered, m.Server, ecs.ToPeer(peer.ID()), 0) })
	p := m.Join(nil)
	up, down := logMessages(m.Server, m.ordered), logMessages(p.Client, m.ordered)
	p.OnJoin(func(ecs.PeerID) { assert.Empty(t, down.got) })
	m.send(m.ordered, p.Client, ecs.ToServer(), 0)
	m.Until(up.has(1))
	m.Until(down.has(1))
}

func TestReliableMessagesAreNeverDroppedInSilence(t *testing.T) {
	m := startWalkMatch(t, cleanNet)
	leaver, kicked, last := m.addPlayer(), m.addPlayer(), m.addPlayer()

	m.send(m.ordered, m.Server, ecs.ToPeer(last.ID()), 0)
	m.send(m.ordered, last.Client, ecs.ToServer(), 0)
	m.Run(time.Second)
	assert.EqualValues(t, 1, last.Stats().Undelivered, "it has no handler")
	assert.EqualValues(t, 1, m.peer(last.Client).Stats().Undelivered)

	m.Network.SetConditions(netsim.Conditions{Loss: 1})
	m.send(m.ordered, leaver.Client, ecs.ToServer(), 0)
	assert.ErrorIs(t, leaver.Close(), replication.ErrUndelivered)
	m.send(m.ordered, m.Server, ecs.ToEntity(m.spawnUnowned()), 0)
	m.peer(kicked.Client).Kick("")
	m.Run(time.Second)
	assert.ErrorIs(t, m.left[kicked.ID()], replication.ErrUndelivered)
	assert.ErrorIs(t, m.Server.Close(""), replication.ErrUndelivered)
}

func TestReplayedTickSendsNothingAgain(t *testing.T) {
	m := declareWalkGame(t)
	var live []int
	m.game.AddSystem(func(t *ecs.Tick) {
		if t.IsServer() {
			return
		}
		m.send(m.ordered, t, ecs.ToServer(), int(t.Number()))
		if !t.IsReplay() {
			live = append(live, int(t.Number()))
		}
	})
	m.start(netsim.Options{Conditions: cleanNet})
	log, p := logMessages(m.Server, m.ordered), m.addPlayer()
	for range 10 {
		m.position.Get(m.avatar(p.Client)).X += 5
		m.Run(200 * time.Millisecond)
	}
	m.Converge()
	m.Until(log.has(len(live)))
	assert.Greater(t, p.Stats().ReplayedTicks, int64(30))
	assert.Equal(t, live[:len(log.got)], log.got)
}

func TestClientCannotSendNaN(t *testing.T) {
	m := declareWalkGame(t)
	ratio := ecs.Message[float64](m.game, ecs.Ordered)
	p := m.start(netsim.Options{}).addPlayer()
	assert.Error(t, ratio.Send(p.Client, ecs.ToServer(), math.NaN()))
	assert.NoError(t, ratio.Send(m.Server, ecs.ToAll(), math.Inf(1)))
}

func TestMistakesInMessagesAreNamed(t *testing.T) {
	g := ecs.NewGame("mistaken")
	ecs.Message[messageBody](g, ecs.Ordered)
	ecs.Message[messageBody](g, ecs.Unordered, ecs.Channel("chat"))
	ecs.Message[[]int](g, ecs.Ordered)
	ecs.Message[playerPosition](g, ecs.Sequenced, ecs.Channel("chat"))
	ecs.Message[playerVelocity](g, 9)
	ecs.Message[struct{ C chan int }](g, ecs.Ordered, ecs.Name("pipe"))
	for _, want := range []string{"two messages are called messageBody", "[]int has no name", "drop its Channel", "Delivery(9)", "pipe cannot be encoded"} {
		assert.ErrorContains(t, g.Check(), want)
	}
	other := startWalkMatch(t, netsim.Conditions{})
	assert.Panics(t, func() { _ = declareWalkGame(t).ordered.Send(other.Server, ecs.ToAll(), messageBody{}) })
}
