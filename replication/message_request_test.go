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

// await asks, waits for the outcome, and sees that there is only one.
func (r memoRoute) await(n int, timeout time.Duration) (answer string, err error) {
	calls := 0
	require.NoError(r.t, r.ask.Ask(r.from, r.address, memo{N: n}, timeout, func(_ *ecs.Tick, a string, e error) {
		answer, err = a, e
		calls++
	}))
	r.Until(func() bool { return calls > 0 })
	r.Run(3 * time.Second)
	require.Equal(r.t, 1, calls)
	return answer, err
}

func TestRequestIsAnsweredOrRefused(t *testing.T) {
	eachMemoRoute(t, netsim.Options{Conditions: foulWeather}, func(t *testing.T, r memoRoute) {
		_, err := r.await(0, time.Minute)
		assert.ErrorIs(t, err, ecs.ErrRefused)
		assert.ErrorContains(t, err, "no handler")

		r.ask.On(r.to, func(_ *ecs.Tick, q ecs.Received[memo], reply *ecs.Reply[string]) {
			if q.Value.N < 0 {
				reply.Refuse("out of stock")
			}
			reply.Send(strings.Repeat("x", max(q.Value.N, 0)))
		})
		answer, err := r.await(3, math.MaxInt64)
		assert.NoError(t, err)
		assert.Equal(t, "xxx", answer)
		_, err = r.await(-1, time.Minute)
		assert.ErrorIs(t, err, ecs.ErrRefused)
		assert.ErrorContains(t, err, "out of stock")
		_, err = r.await(2<<20, time.Minute)
		assert.ErrorContains(t, err, "too large")
	})
}

func TestRequestTimesOutAndItsLateAnswerIsIgnored(t *testing.T) {
	eachMemoRoute(t, netsim.Options{Conditions: fairWeather}, func(t *testing.T, r memoRoute) {
		served := 0
		r.ask.On(r.to, func(_ *ecs.Tick, _ ecs.Received[memo], reply *ecs.Reply[string]) { served++; reply.Send("late") })
		r.player.Conn.Outage(1500 * time.Millisecond)
		asked := r.Elapsed()
		_, err := r.await(0, time.Second)
		assert.ErrorIs(t, err, ecs.ErrTimeout)
		assert.InDelta(t, 4, (r.Elapsed() - asked).Seconds(), 0.04)
		assert.Equal(t, 1, served)
	})
}

func TestRequestTimesOutAfterTheSessionHasEnded(t *testing.T) {
	eachMemoRoute(t, netsim.Options{Conditions: fairWeather}, func(t *testing.T, r memoRoute) {
		r.each = func(*ecs.Tick) { _ = r.Server.Close("") }
		_, err := r.await(0, time.Second)
		assert.ErrorIs(t, err, ecs.ErrTimeout)
	})
}

func TestConcurrentRequestsGetTheirOwnAnswers(t *testing.T) {
	p := planParty(t)
	p.ask.OnClient(func(t *ecs.Tick, q ecs.Received[memo], reply *ecs.Reply[string]) {
		reply.Send(fmt.Sprint(t.Self(), q.Value.N))
	})
	p.begin(netsim.Options{Conditions: foulWeather})
	guests, answered := []*netsim.Player{p.guest(), p.guest()}, 0
	for n := range 100 {
		id := guests[n%2].ID()
		require.NoError(t, p.ask.Ask(p.Server, ecs.ToPeer(id), memo{N: n}, time.Minute, func(_ *ecs.Tick, answer string, err error) {
			assert.NoError(t, err)
			assert.Equal(t, fmt.Sprint(id, n), answer)
			answered++
		}))
	}
	p.Until(func() bool { return answered == 100 })
	assert.ErrorIs(t, p.ask.Ask(p.Server, ecs.ToAll(), memo{}, time.Second, nil), ecs.ErrUnreachable)
}

func TestATradeWaitsForAThirdPartysAnswer(t *testing.T) {
	p := planParty(t)
	p.ask.OnServer(func(tick *ecs.Tick, q ecs.Received[memo], reply *ecs.Reply[string]) {
		require.NoError(t, p.ask.Ask(tick, ecs.ToPeer(ecs.PeerID(q.Value.N)), memo{}, time.Minute, func(_ *ecs.Tick, answer string, _ error) { reply.Send(answer) }))
	})
	var offer *ecs.Reply[string]
	p.ask.OnClient(func(_ *ecs.Tick, _ ecs.Received[memo], reply *ecs.Reply[string]) { offer = reply })
	p.begin(netsim.Options{Conditions: foulWeather})
	buyer, seller := p.guest(), p.guest()
	var answers []string
	require.NoError(t, p.ask.Ask(buyer.Client, ecs.ToServer(), memo{N: int(seller.ID())}, time.Minute, func(_ *ecs.Tick, answer string, err error) {
		assert.NoError(t, err)
		answers = append(answers, answer)
	}))
	p.Run(10 * time.Second)
	require.Empty(t, answers)
	offer.Send("deal")
	offer.Refuse("second thoughts")
	p.Run(10 * time.Second)
	assert.Equal(t, []string{"deal"}, answers)
}

func TestARequestNeedsATimeoutAndACallback(t *testing.T) {
	p := throwParty(t, fairWeather)
	c := p.guest().Client
	assert.ErrorContains(t, p.ask.Ask(c, ecs.ToServer(), memo{}, 0, func(*ecs.Tick, string, error) {}), "a timeout above 0")
	assert.ErrorContains(t, p.ask.Ask(c, ecs.ToServer(), memo{}, time.Second, nil), "a function for its outcome")
}
