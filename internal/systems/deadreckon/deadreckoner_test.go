package deadreckon_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/internal/codec/delta"
	"github.com/oyako-net/oyako/internal/codec/schema"
	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/internal/systems/deadreckon"
	"github.com/oyako-net/oyako/systems"
)

const tickRate = 16

type Ball struct{ X, PerTick float32 }

// pair is the two sides of one dead-reckoned component, with a tolerance of 0.5.
type pair struct {
	server, client *deadreckon.DeadReckoner
	layout         *plan.Layout
	env            schema.Env
}

func newPair(t *testing.T) *pair {
	game := ecs.NewGame("deadreckon", ecs.TickRate(tickRate), ecs.SendRate(tickRate))
	ecs.Component[Ball](game, ecs.ClientSimulated, systems.Simulate(func(b *Ball, _ float32) { b.X += b.PerTick }, 0.5))
	compiled, err := plan.Of(game)
	require.NoError(t, err)
	kind := compiled.Kinds[0]
	p := &pair{layout: plan.NewLayout(kind, plan.Observer, []int{0})}
	inst := plan.NewInstance(compiled, ecs.NewWorld())
	p.server, p.client = deadreckon.New(inst, &p.env, kind.Specs[0]), deadreckon.New(inst, &p.env, kind.Specs[0])
	return p
}

// send passes on the server's value at a tick. It returns the tick of the anchor that was sent, and what the client made of it.
func (p *pair) send(tick int64, actual Ball) (anchorTick int64, computed Ball) {
	m, row := &p.layout.Members[0], delta.Row{Lanes: make([]uint32, len(p.layout.Row.Lanes))}
	p.server.WriteAnchor(m, row, schema.ValueOf(&actual), tick)
	p.client.RunForward(m, row, tick)
	m.Schema.Apply(&p.env, schema.ValueOf(&computed), m.RowIn(row))
	return int64(row.Lanes[m.StampLane]), computed
}

func TestAnchorIsReplacedWhenOutOfToleranceOrTooOld(t *testing.T) {
	p := newPair(t)
	for _, step := range []struct {
		tick, anchorTick int64
		actual, computed float32
	}{
		{10, 10, 0, 0},
		{14, 10, 4.5, 4},
		{15, 15, 5.75, 5.75},
		{15 + 3*tickRate - 1, 15, 53, 52.75},
		{15 + 3*tickRate, 15 + 3*tickRate, 54, 54},
	} {
		anchorTick, computed := p.send(step.tick, Ball{step.actual, 1})
		assert.Equal(t, step.anchorTick, anchorTick, "at tick %d", step.tick)
		assert.Equal(t, Ball{step.computed, 1}, computed, "at tick %d", step.tick)
	}
}

func TestAnchorAtRestIsKept(t *testing.T) {
	p := newPair(t)
	p.send(10, Ball{X: 3})
	anchorTick, computed := p.send(10_000, Ball{X: 3})
	assert.EqualValues(t, 10, anchorTick)
	assert.Equal(t, Ball{X: 3}, computed)
}
