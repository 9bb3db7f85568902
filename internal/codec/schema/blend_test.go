package schema

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// blended has a float of each sort between discrete fields.
type blended[T anyFloat] struct {
	Count    uint8
	Pos      T `net:"min=-0.3,max=3.7,step=0.01"`
	Raw      T
	Bounded  T `net:"min=-1,max=1"`
	On       bool
	Aim      T    `net:"angle=5,bits=9"`
	Rotation [4]T `net:"quat,bits=12"`
	Score    int64
}

func randomBlended[T anyFloat](random *rand.Rand) blended[T] {
	v := blended[T]{Count: uint8(random.Uint32()), On: random.IntN(2) == 0, Score: random.Int64()}
	for _, f := range []*T{&v.Pos, &v.Raw, &v.Bounded, &v.Aim, &v.Rotation[0], &v.Rotation[1], &v.Rotation[2], &v.Rotation[3]} {
		*f = T(2 * random.NormFloat64())
	}
	v.Rotation = normalized(v.Rotation)
	return v
}

// moved returns a value that lies a random part of the way to another.
func (v blended[T]) moved(random *rand.Rand) blended[T] {
	to, part := randomBlended[T](random), T(math.Pow(random.Float64(), 3))
	to.Pos, to.Aim = v.Pos+part*to.Pos, v.Aim+part*to.Aim
	for k := range to.Rotation {
		to.Rotation[k] = (1-part)*v.Rotation[k] + part*to.Rotation[k]
	}
	to.Rotation = normalized(to.Rotation)
	return to
}

func normalized[T anyFloat](q [4]T) [4]T {
	length := math.Sqrt(dot(widened(q), widened(q)))
	for k := range q {
		q[k] = T(float64(q[k]) / length)
	}
	return q
}

func widened[T anyFloat](q [4]T) [4]float64 {
	return [4]float64{float64(q[0]), float64(q[1]), float64(q[2]), float64(q[3])}
}

// textbookSlerp is the definition that blending a quaternion is held to.
func textbookSlerp(from, to [4]float64, fraction float64) (q [4]float64) {
	cos := dot(from, to)
	angle := max(math.Acos(min(math.Abs(cos), 1)), 1e-9)
	for k := range q {
		q[k] = math.Sin((1-fraction)*angle)*from[k] + math.Copysign(math.Sin(fraction*angle), cos)*to[k]
	}
	return normalized(q)
}

// blendRows blends batches of rows into new values.
func blendRows[T any](p *harness[T], from, to []uint32, stride int, fractions []float32) []T {
	values := make([]T, len(fractions))
	p.BlendLanes(pointersTo(values), from, to, stride, fractions)
	return values
}

func pointersTo[T any](values []T) []*Value {
	pointers := make([]*Value, len(values))
	for i := range values {
		pointers[i] = ValueOf(&values[i])
	}
	return pointers
}

func eachBlendedSchema(t *testing.T, single func(*testing.T, Options), double func(*testing.T, Options)) {
	for _, opts := range []Options{{}, {Exact: true}, {Exact: true, Untrusted: true}} {
		name := fmt.Sprintf("exact=%v,untrusted=%v", opts.Exact, opts.Untrusted)
		t.Run("float32,"+name, func(t *testing.T) { single(t, opts) })
		t.Run("float64,"+name, func(t *testing.T) { double(t, opts) })
	}
}

func TestBlendingFollowsEachClassOfField(t *testing.T) {
	eachBlendedSchema(t, checkBlending[float32], checkBlending[float64])
}

func checkBlending[T anyFloat](t *testing.T, opts Options) {
	const tolerance, turn = 2e-6, 5
	random, p := rand.New(rand.NewPCG(1, 2)), newHarness[blended[T]](t, opts)
	for range 200 {
		var from, to []uint32
		var starts, ends []blended[T]
		fractions := make([]float32, 1+random.IntN(20))
		for i := range fractions {
			start := randomBlended[T](random)
			a, b := p.rowOf(start), p.rowOf(start.moved(random))
			from, to = append(from, a.Lanes...), append(to, b.Lanes...)
			starts, ends = append(starts, p.valueOf(a)), append(ends, p.valueOf(b))
			fractions[i] = min(1.1*random.Float32(), 1)
		}
		for i, got := range blendRows(p, from, to, len(p.Lanes()), fractions) {
			a, b, fraction := starts[i], ends[i], float64(fractions[i])
			require.InDelta(t, float64(a.Pos)+float64(b.Pos-a.Pos)*fraction, got.Pos, tolerance)
			require.InDelta(t, float64(a.Raw)+float64(b.Raw-a.Raw)*fraction, got.Raw, tolerance)
			require.InDelta(t, float64(a.Bounded)+float64(b.Bounded-a.Bounded)*fraction, got.Bounded, tolerance)
			aim := float64(a.Aim) + math.Remainder(float64(b.Aim-a.Aim), turn)*fraction
			require.InDelta(t, 0, math.Remainder(aim-float64(got.Aim), turn), tolerance)
			require.True(t, a.Aim == b.Aim || math.Abs(float64(got.Aim)) <= turn/2.0, got.Aim)
			want := textbookSlerp(widened(a.Rotation), widened(b.Rotation), fraction)
			require.InDeltaSlice(t, want[:], got.Rotation[:], tolerance)
			require.True(t, got.Count == 0 && !got.On && got.Score == 0, "discrete fields are left alone")
		}
	}
}

func TestBlendingAtRestIsApplying(t *testing.T) {
	eachBlendedSchema(t, checkBlendingAtRest[float32], checkBlendingAtRest[float64])
}

func randomLanes(random *rand.Rand, n int) []uint32 {
	lanes := make([]uint32, n)
	for i := range lanes {
		lanes[i] = uint32(int32(random.Uint32()) >> random.IntN(32))
	}
	return lanes
}

// It also holds ApplyDiscreteLanes to writing all that BlendLanes does not.
func checkBlendingAtRest[T anyFloat](t *testing.T, opts Options) {
	random, p := rand.New(rand.NewPCG(1, 2)), newHarness[blended[T]](t, opts)
	stride := len(p.Lanes()) + 1
	for range 200 {
		fractions := make([]float32, 1+random.IntN(20))
		from, to := randomLanes(random, stride*len(fractions)), randomLanes(random, stride*len(fractions))
		for i := range fractions {
			if random.IntN(2) == 0 {
				fractions[i] = random.Float32()
				copy(to[i*stride:][:stride], from[i*stride:])
			}
		}
		got, want := blendRows(p, from, to, stride, fractions), make([]blended[T], len(fractions))
		p.ApplyDiscreteLanes(&p.env, pointersTo(got), from, stride)
		p.ApplyLanes(&p.env, pointersTo(want), from, stride)
		require.Equal(t, fmt.Sprint(want), fmt.Sprint(got)) // as text, NaN equals NaN and -0 is not 0
	}
}

func TestApplyDiscreteLanesLeavesFloatsAlone(t *testing.T) {
	p := newHarness[blended[float32]](t, Options{})
	assert.Equal(t, []bool{false, true, true, true, false, true, true, true, true, true, false, false}, p.FloatLanes())
	sent := randomBlended[float32](rand.New(rand.NewPCG(1, 2)))
	var got blended[float32]
	p.ApplyDiscreteLanes(&p.env, []*Value{ValueOf(&got)}, p.rowOf(sent).Lanes, 0)
	assert.Equal(t, blended[float32]{Count: sent.Count, On: sent.On, Score: sent.Score}, got)
}

func TestBlendingHoldsWhereTheDifferenceIsNotFinite(t *testing.T) {
	p := tagged[float64](t, "")
	for _, ends := range [][2]float64{{1, math.Inf(1)}, {math.Inf(-1), 1}, {1, math.NaN()}, {-math.MaxFloat64, math.MaxFloat64}} {
		assert.Equal(t, ends[:1], blendRows(p, p.rowOf(ends[0]).Lanes, p.rowOf(ends[1]).Lanes, 0, []float32{0.5}))
	}
}

// A batch goes through the kernels, and a single value through plain Go.
func TestBlendingABatchIsBlendingItsValuesOneByOne(t *testing.T) {
	for _, tag := range []string{"step=0.01", "min=-0.3,max=3.7,step=0.01", "min=-0,max=1,bits=4", "angle=5,bits=9", "angle,bits=2", "quat"} {
		t.Run(tag, func(t *testing.T) {
			checkBlendedBatch[float32](t, tag)
			checkBlendedBatch[float64](t, tag)
		})
	}
	checkBlendedBatch[float64](t, "min=-1e308,max=1e308,bits=8") // a difference can overflow
}

func checkBlendedBatch[T anyFloat](t *testing.T, tag string) {
	random, p := rand.New(rand.NewPCG(1, 2)), tagged[[4]T](t, tag)
	stride := len(p.Lanes()) + 1
	for range 100 {
		fractions := make([]float32, 1+random.IntN(3*slerpChunk))
		for i := range fractions {
			fractions[i] = []float32{0, 0.5, 1, random.Float32()}[random.IntN(4)]
		}
		from, to := randomLanes(random, stride*len(fractions)), randomLanes(random, stride*len(fractions))
		var want [][4]T
		for i := range fractions {
			want = append(want, blendRows(p, from[i*stride:], to[i*stride:], stride, fractions[i:i+1])...)
		}
		require.Equal(t, fmt.Sprint(want), fmt.Sprint(blendRows(p, from, to, stride, fractions)))
	}
}
