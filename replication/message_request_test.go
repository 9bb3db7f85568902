package replication_test

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication/netsim"
)

// askAndWait asks, waits for the outcome, and sees that there is only one.
func (r route) askAndWait(n int, timeout time.Duration) (answer string, err error) {
	calls := 0
	require.NoError(r.t, r.request.Ask(r.from, r.address, messageBody{N: n}, timeout, func(_ *ecs.Tick, a string, e error) {
		answer, err = a, e
		calls++
	}))
	r.Until(func() bool { return calls > 0 })
	r.Run(3 * time.Second)
	require.Equal(r.t, 1, calls)
	return answer, err
}

func TestRequestIsAnsweredOrRefused(t *testing.T) {
	eachRoute(t, netsim.Options{Conditions: lossyNet}, func(t *testing.T, r route) {
		_, err := r.askAndWait(0, time.Minute)
		assert.ErrorIs(t, err, ecs.ErrRefused)
		assert.ErrorContains(t, err, "no handler")

		r.request.On(r.to, func(_ *ecs.Tick, q ecs.Received[messageBody], reply *ecs.Reply[string]) {
			if q.Value.N < 0 {
				reply.Refuse("out of stock")
			}
			reply.Send(strings.Repeat("x", max(q.Value.N, 0)))
		})
		answer, err := r.askAndWait(3, math.MaxInt64)
		assert.NoError(t, err)
		assert.Equal(t, "xxx", answer)
		_, err = r.askAndWait(-1, time.Minute)
		assert.ErrorIs(t, err, ecs.ErrRefused)
		assert.ErrorContains(t, err, "out of stock")
		_, err = r.askAndWait(2<<20, time.Minute)
		assert.ErrorContains(t, err, "too large")
	})
}

func TestRequestTimesOutAndItsLateAnswerIsIgnored(t *testing.T) {
	eachRoute(t, netsim.Options{Conditions: cleanNet}, func(t *testing.T, r route) {
		served := 0
		r.request.On(r.to, func(_ *ecs.Tick, _ ecs.Received[messageBody], reply *ecs.Reply[string]) { served++; reply.Send("late") })
		r.player.Conn.Outage(1500 * time.Millisecond)
		asked := r.Elapsed()
		_, err := r.askAndWait(0, time.Second)
		assert.ErrorIs(t, err, ecs.ErrTimeout)
		assert.InDelta(t, 4, (r.Elapsed() - asked).Seconds(), 0.04)
		assert.Equal(t, 1, served)
	})
}

func TestRequestTimesOutAfterTheSessionHasEnded(t *testing.T) {
	eachRoute(t, netsim.Options{Conditions: cleanNet}, func(t *testing.T, r route) {
		r.everyTick = func(*ecs.Tick) { _ = r.Server.Close("") }
		_, err := r.askAndWait(0, time.Second)
		assert.ErrorIs(t, err, ecs.ErrTimeout)
	})
}

func TestConcurrentRequestsGetTheirOwnAnswers(t *testing.T) {
	m := declareWalkGame(t)
	m.request.OnClient(func(t *ecs.Tick, q ecs.Received[messageBody], reply *ecs.Reply[string]) {
		reply.Send(fmt.Sprint(t.Self(), q.Value.N))
	})
	m.start(netsim.Options{Conditions: lossyNet})
	players, answered := []*netsim.Player{m.addPlayer(), m.addPlayer()}, 0
	for n := range 100 {
		id := players[n%2].ID()
		require.NoError(t, m.request.Ask(m.Server, ecs.ToPeer(id), messageBody{N: n}, time.Minute, func(_ *ecs.Tick, answer string, err error) {
			assert.NoError(t, err)
			assert.Equal(t, fmt.Sprint(id, n), answer)
			answered++
		}))
	}
	m.Until(func() bool { return answered == 100 })
	assert.ErrorIs(t, m.request.Ask(m.Server, ecs.ToAll(), messageBody{}, time.Second, nil), ecs.ErrUnreachable)
}

func TestATradeWaitsForAThirdPartysAnswer(t *testing.T) {
	m := declareWalkGame(t)
	m.request.OnServer(func(tick *ecs.Tick, q ecs.Received[messageBody], reply *ecs.Reply[string]) {
		require.NoError(t, m.request.Ask(tick, ecs.ToPeer(ecs.PeerID(q.Value.N)), messageBody{}, time.Minute, func(_ *ecs.Tick, answer string, _ error) { reply.Send(answer) }))
	})
	var offer *ecs.Reply[string]
	m.request.OnClient(func(_ *ecs.Tick, _ ecs.Received[messageBody], reply *ecs.Reply[string]) { offer = reply })
	m.start(netsim.Options{Conditions: lossyNet})
	buyer, seller := m.addPlayer(), m.addPlayer()
	var answers []string
	require.NoError(t, m.request.Ask(buyer.Client, ecs.ToServer(), messageBody{N: int(seller.ID())}, time.Minute, func(_ *ecs.Tick, answer string, err error) {
		assert.NoError(t, err)
		answers = append(answers, answer)
	}))
	m.Run(10 * time.Second)
	require.Empty(t, answers)
	offer.Send("deal")
	offer.Refuse("second thoughts")
	m.Run(10 * time.Second)
	assert.Equal(t, []string{"deal"}, answers)
}

func TestARequestNeedsATimeoutAndACallback(t *testing.T) {
	m := startWalkMatch(t, cleanNet)
	c := m.addPlayer().Client
	assert.ErrorContains(t, m.request.Ask(c, ecs.ToServer(), messageBody{}, 0, func(*ecs.Tick, string, error) {}), "a timeout above 0")
	assert.ErrorContains(t, m.request.Ask(c, ecs.ToServer(), messageBody{}, time.Second, nil), "a function for its outcome")
}
