package plan_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/oyako-net/oyako/internal/ecs/plan"
)

func TestAnAnswerMustMatchItsRequestAndCountsOnce(t *testing.T) {
	q := plan.Requests{Pending: []plan.Request{
		{ID: 1, Peer: 7, Type: "buy", Done: "first"},
		{ID: 2, Peer: 8, Type: "sell", Done: "second"},
	}}
	assert.Nil(t, q.Take(3, 8, "sell"), "another id")
	assert.Nil(t, q.Take(2, 7, "sell"), "another peer")
	assert.Nil(t, q.Take(2, 8, "buy"), "another type")
	assert.Equal(t, "second", q.Take(2, 8, "sell"))
	assert.Nil(t, q.Take(2, 8, "sell"), "a second answer")
	assert.Equal(t, "first", q.Take(1, 7, "buy"))
	assert.Empty(t, q.Pending)
}

func TestARequestTimesOutOnceAtItsDeadline(t *testing.T) {
	inst, _ := newInstance("")
	var timedOut []int
	for id, deadline := range []time.Duration{20, 10, 30, 15} {
		inst.Requests.Pending = append(inst.Requests.Pending, plan.Request{
			ID: uint64(id), Deadline: deadline, Done: id, TimeOut: func() { timedOut = append(timedOut, id) },
		})
	}
	inst.BeginUpdate(9)
	assert.Empty(t, timedOut)
	inst.BeginUpdate(10)
	assert.Equal(t, []int{1}, timedOut)
	inst.BeginUpdate(29)
	assert.Equal(t, []int{1, 0, 3}, timedOut, "in the order of asking")
	assert.Nil(t, inst.Requests.Take(0, 0, nil), "a late answer")
	assert.Equal(t, 2, inst.Requests.Take(2, 0, nil))
}

func TestATimeOutMayAskAgain(t *testing.T) {
	inst, _ := newInstance("")
	q := &inst.Requests
	retry := func() { q.Pending = append(q.Pending, plan.Request{ID: 2, Deadline: 20, Done: "retry"}) }
	q.Pending = []plan.Request{{ID: 1, Deadline: 10, TimeOut: retry}}
	inst.BeginUpdate(10)
	assert.Equal(t, []plan.Request{{ID: 2, Deadline: 20, Done: "retry"}}, q.Pending)
}
