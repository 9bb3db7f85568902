package interp_test

import (
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/internal/codec/schema"
	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/internal/systems/interp"
	"github.com/oyako-net/oyako/systems"
)

// A tick lasts a power of two of seconds, so that most results are exact.
const (
	tickRate = 16
	oneTick  = time.Second / tickRate
)

type Body struct {
	X, Speed float32
	Health   int
}

// scene is a client with one entity, which has one component.
type scene[T any] struct {
	*interp.Interpolator
	entity    *interp.EntityInterp
	entry     *donburi.Entry
	component *donburi.ComponentType[T]
	layout    *plan.Layout
}

func newScene[T any](t *testing.T, options ...ecs.Option) *scene[T] {
	game := ecs.NewGame("interp", ecs.TickRate(tickRate), ecs.SendRate(tickRate))
	s := &scene[T]{component: ecs.Component[T](game, options...)}
	p, err := plan.Of(game)
	require.NoError(t, err)
	inst := plan.NewInstance(p, ecs.NewWorld())
	inst.Self = 1

	s.entry = inst.World.Entry(inst.World.Create(s.component, plan.MetaType))
	meta := plan.MetaOf(s.entry)
	*meta = plan.Meta{ID: 1, Instance: inst, Kind: p.Kinds[0]}
	if p.Kinds[0].Specs[0].Predicted {
		meta.Owner, meta.Predicted = inst.Self, true
	}
	s.layout = plan.NewLayout(meta.Kind, plan.Observer, []int{0})
	s.Interpolator = interp.New(inst, new(schema.Env))
	s.entity = s.NewEntity()
	s.entity.Bind(s.entry, meta)
	return s
}

func (s *scene[T]) sample(tick float64, value T) interp.Sample {
	row := s.layout.Members[0].Schema.NewRow()
	s.layout.Members[0].Schema.Capture(new(schema.Env), schema.ValueOf(&value), row)
	return interp.Sample{Layout: s.layout, Row: row, Tick: tick}
}

// receive stores a sample, and applies it to the world as a client does.
func (s *scene[T]) receive(tick float64, value T) {
	s.component.SetValue(s.entry, value)
	s.entity.AddSample(s.sample(tick, value), 0)
}

// show runs a frame that lasts one tick, and returns what it shows.
func (s *scene[T]) show(f interp.Frame) T {
	f.Seconds = oneTick.Seconds()
	s.Show(f)
	return s.component.GetValue(s.entry)
}

func (s *scene[T]) showAt(renderTick float64) T { return s.show(interp.Frame{RenderTick: renderTick}) }

func TestFloatsBlendInALineAndOtherFieldsStep(t *testing.T) {
	s := newScene[Body](t, systems.Stepped("Speed"))
	s.receive(10, Body{X: 0, Speed: 1, Health: 9})
	s.receive(14, Body{X: 8, Speed: 2, Health: 5})

	assert.Equal(t, Body{0, 1, 9}, s.showAt(9))
	assert.Equal(t, Body{2, 1, 9}, s.showAt(11))
	s.RestoreSampled()
	assert.Equal(t, Body{8, 2, 5}, s.component.GetValue(s.entry), "systems see the newest sample")
	assert.Equal(t, Body{7, 1, 9}, s.showAt(13.5))
	assert.Equal(t, Body{8, 2, 5}, s.showAt(20))
}

func TestAnglesBlendByTheShorterArc(t *testing.T) {
	type Heading struct {
		Degrees float32 `net:"angle=360,bits=4"`
	}
	s := newScene[Heading](t)
	s.receive(10, Heading{135})
	s.receive(14, Heading{-135})

	assert.Equal(t, Heading{157.5}, s.showAt(11))
	assert.Equal(t, Heading{-157.5}, s.showAt(13))
}

func TestQuaternionsBlendOnTheSphereByTheShorterWay(t *testing.T) {
	type Rotation struct {
		Q [4]float64 `net:"quat,bits=20"`
	}
	aboutZ := func(degrees float64) Rotation {
		sin, cos := math.Sincos(degrees * math.Pi / 360)
		return Rotation{[4]float64{0, 0, sin, cos}}
	}
	// A quaternion arrives with its largest part positive, so -120° arrives negated.
	for _, to := range []float64{120, -120} {
		s := newScene[Rotation](t)
		s.receive(10, aboutZ(0))
		s.receive(14, aboutZ(to))
		want, got := aboutZ(to/4), s.showAt(11)
		assert.InDeltaSlice(t, want.Q[:], got.Q[:], 1e-5, "toward %v°", to)
	}
}

func TestHermiteFollowsTheVelocities(t *testing.T) {
	s := newScene[Body](t, systems.Hermite("X", "Speed"))
	s.receive(tickRate, Body{X: 0, Speed: 0}) // X is 16 t², with t in seconds
	s.receive(2*tickRate, Body{X: 16, Speed: 32})
	assert.Equal(t, Body{X: 1, Speed: 8}, s.showAt(1.25*tickRate))
}

func TestMovementStartsWhenTheEntityWasLastKnownToRest(t *testing.T) {
	s := newScene[Body](t)
	s.receive(10, Body{X: 0})
	s.entity.AddSample(s.sample(20, Body{X: 8}), 18)

	assert.Equal(t, Body{X: 0}, s.showAt(17))
	assert.Equal(t, Body{X: 4}, s.showAt(19))
}

func TestLateSampleIsUsedUnlessItsIntervalIsBeingShown(t *testing.T) {
	for arrivesAt, want := range map[float64]float32{9: 20, 11: 4} {
		s := newScene[Body](t)
		s.receive(10, Body{X: 0})
		s.receive(14, Body{X: 8})
		s.showAt(arrivesAt)
		s.entity.AddSample(s.sample(12, Body{X: 20}), 0)
		assert.Equal(t, Body{X: want}, s.showAt(12), "arriving at render tick %v", arrivesAt)
	}
}

func TestTeleportsAreNotBlended(t *testing.T) {
	s := newScene[Body](t, systems.TeleportBeyond("X", 10))
	s.receive(10, Body{X: 0})
	s.receive(12, Body{X: 10})
	s.receive(14, Body{X: 21})
	marked := s.sample(16, Body{X: 22})
	marked.Teleported = true
	s.entity.AddSample(marked, 0)

	assert.Equal(t, Body{X: 5}, s.showAt(11))
	assert.Equal(t, Body{X: 10}, s.showAt(13), "too far")
	assert.Equal(t, Body{X: 21}, s.showAt(15), "marked")
	assert.Equal(t, Body{X: 22}, s.showAt(16))
}

func TestModesThatFollowTheNewestSample(t *testing.T) {
	for name, c := range map[string]struct {
		option ecs.Option
		want   []float32
	}{
		"Smooth": {systems.Smooth(oneTick), []float32{4, 6, 7, 7.5}},
		"Chase":  {systems.Chase("X", func(*donburi.Entry) float32 { return 3 * tickRate }, 1), []float32{3, 6, 8, 8}},
	} {
		s := newScene[Body](t, c.option)
		s.receive(10, Body{X: 0})
		s.showAt(0)
		s.receive(11, Body{X: 8})
		for frame, want := range c.want {
			assert.Equal(t, Body{X: want}, s.showAt(0), "%s, frame %d", name, frame)
		}
	}
}

func TestExtrapolationWaitsAtItsLimitAndThenFadesBack(t *testing.T) {
	s := newScene[Body](t, systems.Extrapolate("X", "Speed", 2*oneTick), systems.Fade(oneTick))
	s.receive(10, Body{X: 0, Speed: 4 * tickRate})
	for ticks, want := range []float32{0, 4, 8, 8, 8, 4, 2} {
		assert.Equal(t, want, s.show(interp.Frame{ServerTick: 10 + float64(ticks)}).X, "after %d ticks", ticks)
	}
}

func TestPredictedComponentIsShownBetweenItsLastTwoTicks(t *testing.T) {
	s := newScene[Body](t, ecs.Predicted)
	s.component.SetValue(s.entry, Body{X: 8})
	s.AfterTick()
	assert.Equal(t, Body{X: 2}, s.show(interp.Frame{Fraction: 0.25}))
	s.RestoreLocal()
	assert.Equal(t, Body{X: 8}, s.component.GetValue(s.entry))

	s.component.SetValue(s.entry, Body{X: 16})
	s.entity.Teleport()
	s.AfterTick()
	assert.Equal(t, Body{X: 16}, s.show(interp.Frame{Fraction: 0.25}))
}

func TestCorrectionFadesByItsHalfLifeAndThenEnds(t *testing.T) {
	s := newScene[Body](t, ecs.Predicted, systems.Fade(oneTick))
	s.show(interp.Frame{})
	s.RestoreLocal()
	s.component.SetValue(s.entry, Body{X: 4096})
	s.AfterCorrection()

	for frame, left := range []float32{2048, 1024, 512, 256, 128, 64, 32, 16, 8, 4, 2, 0} {
		assert.Equal(t, Body{X: 4096 - left}, s.show(interp.Frame{}), "frame %d", frame)
		s.RestoreLocal()
	}
}

func TestRewindHistoryReachesBackOneSecond(t *testing.T) {
	s := newScene[Body](t, systems.LagCompensated(plan.MaxRewind))
	history := s.NewRewindHistory()
	recall := func(tick float64) (body Body, ok bool) {
		ok = history.Recall(s.layout.Members[0].ComponentSpec, tick, schema.ValueOf(&body))
		return body, ok
	}
	history.Add(s.sample(10, Body{X: 20, Health: 10}))
	_, ok := recall(9.5)
	assert.False(t, ok, "the entity had not appeared")

	for tick := 11; tick <= 100; tick++ {
		history.Add(s.sample(float64(tick), Body{X: float32(2 * tick), Health: tick}))
	}
	for tick, want := range map[float64]Body{
		101:            {X: 200, Health: 100},
		99.5:           {X: 199, Health: 99},
		100 - tickRate: {X: 168, Health: 84},
		50:             {X: 166, Health: 83}, // the oldest that is kept
	} {
		got, ok := recall(tick)
		assert.True(t, ok)
		assert.Equal(t, want, got, "at tick %v", tick)
	}
}
