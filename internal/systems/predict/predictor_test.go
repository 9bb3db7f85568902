package predict_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/internal/codec/schema"
	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/internal/systems/predict"
	"github.com/oyako-net/oyako/systems"
)

type Body struct {
	X     float32
	Jumps int
}

type Keys struct {
	Move float32 `net:"min=-64,max=64,step=1"`
	Turn float32 `net:"summed,min=-64,max=64,step=1"`
	Jump bool    `net:"pressed"`
}

// ranTick is one run of the game's shared system, with the input that it saw.
type ranTick struct {
	Tick   int64
	Replay bool
	Keys   Keys
}

// client has one predicted entity with an input, and is its own plan.Driver.
type client struct {
	plan.Driver
	predictor *predict.Predictor
	entity    *predict.PredictedEntity
	entry     *donburi.Entry
	layout    *plan.Layout
	body      *donburi.ComponentType[Body]
	keys      *donburi.ComponentType[Keys]
	ran       []ranTick
}

func (c *client) EnterShared() { c.predictor.EnterShared() }
func (c *client) LeaveShared() { c.predictor.LeaveShared() }

func newClient(t *testing.T, bodyOptions ...ecs.Option) *client {
	game := ecs.NewGame("predict")
	c := &client{body: ecs.Component[Body](game, append(bodyOptions, ecs.Predicted)...), keys: ecs.Input[Keys](game)}
	game.AddSystem(func(tick *ecs.Tick) {
		body, keys := c.body.Get(c.entry), c.keys.GetValue(c.entry)
		c.ran = append(c.ran, ranTick{tick.Number(), tick.IsReplay(), keys})
		body.X += keys.Move
		if keys.Jump {
			body.Jumps++
		}
	})
	p, err := plan.Of(game)
	require.NoError(t, err)
	inst := plan.NewInstance(p, ecs.NewWorld())
	inst.Driver, inst.Self = c, 1

	c.entry = inst.World.Entry(inst.World.Create(c.body, c.keys, plan.MetaType))
	meta, kind := plan.MetaOf(c.entry), p.Kinds[0]
	*meta = plan.Meta{ID: 1, Owner: inst.Self, Instance: inst, Kind: kind}
	c.layout = plan.NewLayout(kind, plan.Owner, []int{p.Lookup(c.body).Component.Index})
	c.predictor = predict.New(inst, new(schema.Env), inst.RunSystems)
	c.entity = c.predictor.Add(c.entry, meta, predict.Never)
	c.predictor.AddOwned(c.entry, meta, kind.Specs[p.Lookup(c.keys).Component.Index])
	return c
}

// frame starts an Update after the player has given an input.
func (c *client) frame(keys Keys, renderTick float64) {
	c.keys.SetValue(c.entry, keys)
	c.predictor.Begin(predict.Shown{RenderTick: renderTick, PredictedTick: renderTick + 4})
}

// play runs one frame and one tick for each input.
func (c *client) play(inputs ...Keys) {
	for _, keys := range inputs {
		c.frame(keys, 0)
		c.predictor.Tick(predict.TickOptions{})
	}
}

// reconcile gives the server's value at a tick. Afterwards c.ran holds only the ticks that this replayed.
func (c *client) reconcile(tick int64, body Body) (changed bool) {
	s := c.layout.Members[0].Schema
	row := s.NewRow()
	s.Capture(new(schema.Env), schema.ValueOf(&body), row)
	c.entity.Confirm(tick, c.layout, row)
	c.ran = nil
	return c.predictor.Reconcile()
}

func (c *client) counts() [2]int64 {
	corrections, replayedTicks := c.predictor.Counts()
	return [2]int64{corrections, replayedTicks}
}

func TestRightPredictionCausesNoReplay(t *testing.T) {
	c := newClient(t)
	c.play(Keys{Move: 1}, Keys{Move: 2}, Keys{Move: 4})

	assert.False(t, c.reconcile(2, Body{X: 3}))
	assert.Empty(t, c.ran)
	assert.Equal(t, Body{X: 7}, c.body.GetValue(c.entry))
	assert.Equal(t, [2]int64{0, 0}, c.counts())
}

func TestMispredictionReplaysWithTheRecordedInputs(t *testing.T) {
	c := newClient(t)
	c.play(Keys{Move: 1}, Keys{Move: 2}, Keys{Move: 4, Jump: true}, Keys{Move: 8})
	c.frame(Keys{Move: 16}, 0)

	assert.True(t, c.reconcile(2, Body{X: 100}))
	assert.Equal(t, []ranTick{{3, true, Keys{Move: 4, Jump: true}}, {4, true, Keys{Move: 8}}}, c.ran)
	assert.Equal(t, Body{X: 112, Jumps: 1}, c.body.GetValue(c.entry))
	assert.Equal(t, Keys{Move: 16}, c.keys.GetValue(c.entry), "the player's present input is put back")
	assert.Equal(t, [2]int64{1, 2}, c.counts())

	assert.False(t, c.reconcile(3, Body{X: 104, Jumps: 1}), "the replay was recorded in place of the wrong ticks")
}

func TestMispredictionIsReportedWithItsFields(t *testing.T) {
	c := newClient(t)
	c.play(Keys{Move: 1}, Keys{Move: 2}, Keys{Move: 4})
	reports := 0
	c.predictor.OnMisprediction(func(m predict.Misprediction) {
		reports++
		assert.Equal(t, [2]int64{1, 3}, [2]int64{m.Since, m.Tick})
		assert.Equal(t, Body{X: 7}, *schema.As[Body](m.Predicted))
		assert.Equal(t, Body{X: 7, Jumps: 1}, *schema.As[Body](m.Actual))
		require.Len(t, m.Fields, 1)
		assert.Equal(t, "Body.Jumps", m.Fields[0].Name)
	})
	c.reconcile(1, Body{X: 1})
	c.reconcile(3, Body{X: 7, Jumps: 1})
	assert.Equal(t, 1, reports)
}

func TestConfirmationFromTheFutureWaitsForItsTick(t *testing.T) {
	c := newClient(t)
	c.play(Keys{Move: 1})
	assert.False(t, c.reconcile(2, Body{X: 50}))

	c.play(Keys{Move: 1})
	assert.True(t, c.predictor.Reconcile())
	assert.Equal(t, Body{X: 50}, c.body.GetValue(c.entry))
}

func TestDifferenceWithinToleranceIsAdoptedOnlyAtRest(t *testing.T) {
	c := newClient(t, systems.Tolerance(0.5))
	c.play(Keys{Move: 1}, Keys{}, Keys{}, Keys{})

	assert.False(t, c.reconcile(1, Body{X: 1.5}))
	assert.Equal(t, Body{X: 1}, c.body.GetValue(c.entry))

	c.entity.ConfirmUnchanged(2)
	assert.True(t, c.predictor.Reconcile())
	assert.Equal(t, Body{X: 1.5}, c.body.GetValue(c.entry))
	assert.Equal(t, [2]int64{0, 0}, c.counts())

	c.reconcile(3, Body{X: 1.75})
	assert.Equal(t, [2]int64{1, 1}, c.counts(), "tick 3 was predicted as 1")
}

func TestSkippedTicksAreReplayedWithTheHeldInput(t *testing.T) {
	c := newClient(t)
	c.play(Keys{Move: 2, Jump: true})
	c.predictor.Skip(3)

	assert.True(t, c.reconcile(1, Body{X: 2, Jumps: 1}))
	assert.Equal(t, []ranTick{{2, true, Keys{Move: 2}}, {3, true, Keys{Move: 2}}}, c.ran)
	assert.Equal(t, [2]int64{0, 2}, c.counts())
}

func TestBeginUndoesWritesToPredictedComponents(t *testing.T) {
	c := newClient(t)
	c.play(Keys{Move: 3})
	c.body.Get(c.entry).X = 99
	c.predictor.Begin(predict.Shown{})
	assert.Equal(t, Body{X: 3}, c.body.GetValue(c.entry))
}

func TestWronglyPredictedDespawnBringsTheEntityBack(t *testing.T) {
	c := newClient(t)
	meta := plan.MetaOf(c.entry)
	meta.PendingDespawn = true
	c.play(Keys{Move: 1})
	c.entity.Hide()
	require.False(t, c.entry.HasComponent(c.body))

	assert.True(t, c.reconcile(1, Body{X: 5}))
	assert.False(t, meta.PendingDespawn)
	assert.Equal(t, Body{X: 5}, c.body.GetValue(c.entry))
	assert.Equal(t, [2]int64{1, 0}, c.counts())
}

func TestPressCountsOnce(t *testing.T) {
	c := newClient(t)
	c.frame(Keys{Move: 1, Jump: true}, 0)
	c.frame(Keys{Move: 2}, 0) // overwrites the press before any tick has run
	c.predictor.Tick(predict.TickOptions{})
	c.predictor.Tick(predict.TickOptions{})
	assert.Equal(t, []ranTick{{1, false, Keys{Move: 2, Jump: true}}, {2, false, Keys{Move: 2}}}, c.ran)
}

func TestEventsWaitOutTicksThatAreTooLateForTheServer(t *testing.T) {
	c := newClient(t)
	c.frame(Keys{Move: 1, Jump: true, Turn: 2}, 0)
	c.predictor.Tick(predict.TickOptions{Late: true})
	c.predictor.Tick(predict.TickOptions{})
	assert.Equal(t, []ranTick{{1, false, Keys{Move: 1}}, {2, false, Keys{Move: 1, Jump: true, Turn: 2}}}, c.ran)
}

func TestSharedSystemsSeeQuantizedInputsAndSumsLoseNothing(t *testing.T) {
	c := newClient(t)
	c.frame(Keys{Turn: 1.125}, 0)
	c.play(Keys{Move: 0.75, Turn: 1.25}) // of the sum of 2.375, 0.375 is left over
	assert.Equal(t, Keys{Move: 0.75}, c.keys.GetValue(c.entry))
	c.play(Keys{Turn: 0.375})
	assert.Equal(t, []ranTick{{1, false, Keys{Move: 1, Turn: 2}}, {2, false, Keys{Turn: 1}}}, c.ran)
}

func TestLagCompensatedPressKeepsTheAimAndViewOfItsFrame(t *testing.T) {
	c := newClient(t, systems.LagCompensated(time.Second))
	c.predictor.Skip(9)
	c.frame(Keys{Move: 1, Jump: true}, 4.5)
	c.frame(Keys{Move: 2}, 5)

	c.predictor.Tick(predict.TickOptions{LagCompensated: true})
	assert.Equal(t, plan.Lags{View: 5.5, Own: 1.5}, plan.MetaOf(c.entry).Lags)
	c.predictor.Tick(predict.TickOptions{LagCompensated: true})
	assert.Equal(t, plan.Lags{View: 6, Own: 2}, plan.MetaOf(c.entry).Lags)
	assert.Equal(t, []ranTick{{10, false, Keys{Move: 1, Jump: true}}, {11, false, Keys{Move: 2}}}, c.ran)
}
