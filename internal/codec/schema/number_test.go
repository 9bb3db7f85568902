package schema

import (
	"log/slog"
	"math"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/internal/codec/delta"
)

func assertLossless[T comparable](t *testing.T, values ...T) {
	t.Helper()
	p := tagged[T](t, "")
	for _, v := range values {
		assert.Equal(t, v, p.roundTrip(v))
	}
	assert.Empty(t, p.faults())
}

func TestUntaggedNumbersAreLossless(t *testing.T) {
	assertLossless(t, true, false)
	assertLossless[int8](t, math.MinInt8, -1, math.MaxInt8)
	assertLossless[int16](t, math.MinInt16, -1, math.MaxInt16)
	assertLossless[int32](t, math.MinInt32, -1, math.MaxInt32)
	assertLossless[int64](t, math.MinInt64, math.MinInt32-1, -1, math.MaxInt32+1, math.MaxInt64)
	assertLossless(t, math.MinInt, -1, math.MaxInt)
	assertLossless[uint8](t, 0, math.MaxUint8)
	assertLossless[uint16](t, 0, math.MaxUint16)
	assertLossless[uint32](t, 0, math.MaxUint32)
	assertLossless[uint64](t, 0, math.MaxUint32, math.MaxInt64, math.MaxUint64)
	assertLossless[uint](t, 0, math.MaxUint)
	assertLossless[float32](t, 0.1, -math.MaxFloat32, math.SmallestNonzeroFloat32)
	assertLossless(t, 0.1, -math.MaxFloat64, math.SmallestNonzeroFloat64)
	assertLossless(t, [3]byte{1, 2, 3})
}

// assertArrivesAs checks what a value arrives as, and which fault that counts.
func assertArrivesAs[T any](t *testing.T, tag string, v, want T, fault Fault) {
	t.Helper()
	p := tagged[T](t, tag)
	assert.Equal(t, want, p.roundTrip(v), tag)
	if fault == noFault {
		assert.Empty(t, p.faults(), tag)
	} else {
		assert.Equal(t, []Fault{fault}, p.faults(), tag)
	}
}

var (
	noFault   = Fault{}
	clamped   = Fault{Field: "V", Clamped: 1}
	notFinite = Fault{Field: "V", NotFinite: 1}
	refused   = Fault{Field: "V", Refused: 1}
)

func TestIntegerTags(t *testing.T) {
	assertArrivesAs(t, "min=-5,max=100", -5, -5, noFault)
	assertArrivesAs(t, "min=-5,max=100", -6, -5, clamped)
	assertArrivesAs(t, "min=-5,max=100", math.MaxInt, 100, clamped)
	assertArrivesAs(t, "max=100", math.MinInt, math.MinInt, noFault)
	assertArrivesAs[int64](t, "min=0,max=1e12", 1e13, 1e12, clamped)
	assertArrivesAs[uint64](t, "max=9", math.MaxUint64, 9, clamped)
	assertArrivesAs[uint64](t, "bits=32", math.MaxUint32, math.MaxUint32, noFault)
	assertArrivesAs[uint32](t, "min=1", math.MaxUint32, math.MaxUint32, noFault)
	assertArrivesAs[int16](t, "bits=4", -100, -8, clamped)
	assertArrivesAs[uint8](t, "bits=4", 100, 15, clamped)
	assertArrivesAs(t, "enum", -7, -7, noFault)
	assertArrivesAs[uint8](t, "enum=256", 255, 255, noFault)
	assertArrivesAs(t, "enum=3", 3, 2, clamped)
	assertArrivesAs(t, "angle,bits=10", -1, 1023, noFault)
	assertArrivesAs[uint16](t, "angle=256,bits=8", 456, 200, noFault)
	assertArrivesAs[int8](t, "angle,bits=8", -100, -100, noFault)
}

// On a 32-bit machine these bounds and values are beyond the type.
func TestAnIntOrUintHoldsWhatItCanOf64Bits(t *testing.T) {
	assertArrivesAs[uint](t, "max=4294967300", 1000, 1000, noFault)
	assertArrivesAs[int](t, "min=-4294967300,max=4294967300", -1000, -1000, noFault)
	for _, v := range []int64{1 << 32, -1 << 40, 5} {
		row := tagged[int64](t, "").rowOf(v)
		assert.EqualValues(t, min(max(v, math.MinInt), math.MaxInt), tagged[int](t, "").valueOf(row))
		assert.EqualValues(t, min(uint64(v), math.MaxUint), tagged[uint](t, "").valueOf(row))
	}
}

// A machine that fuses a multiply and an add gets another bound for each of these, and two builds compare bounds.
func TestAnOpenEndOfARangeIsDeclaredAlikeOnEveryMachine(t *testing.T) {
	for tag, want := range map[string]string{
		"min=0.2,step=0.01":   "float64 min=0.2 max=2.1474836669999998e+07 step=0.01",
		"min=2.94,step=0.349": "float64 min=2.94 max=7.49471795743e+08 step=0.349",
	} {
		assert.Equal(t, want, tagged[float64](t, tag).Fields()[0].Encoding)
	}
}

func TestFloatTags(t *testing.T) {
	nan, inf := math.NaN(), math.Inf(1)
	assertArrivesAs(t, "min=-8,max=8,step=1/4", 1.13, 1.25, noFault)
	assertArrivesAs(t, "min=-8,max=8,step=1/4", -9.0, -8, clamped)
	assertArrivesAs(t, "min=-8,max=8,step=1/4", inf, 8, notFinite)
	assertArrivesAs(t, "min=-8,max=8,step=1/4", nan, 0, notFinite)
	assertArrivesAs(t, "min=2.5,max=8,step=1", nan, 2.5, notFinite)
	assertArrivesAs(t, "min=-8,max=-2.5,step=1", -3.4, -3.5, noFault)
	assertArrivesAs(t, "min=-1,max=2.5,step=1", 2.5, 2, noFault)
	assertArrivesAs(t, "step=1/2", -1e6, -1e6, noFault)
	assertArrivesAs(t, "step=1", 1e300, math.MaxInt32, clamped)
	assertArrivesAs(t, "min=-1,max=1,bits=8", 0.001, 0, noFault)
	assertArrivesAs(t, "min=0,max=3,bits=2", 1.6, 2, noFault)
	assertArrivesAs(t, "min=-1,max=1,bits=1", 0.1, 1, noFault)
	assertArrivesAs(t, "min=0,max=1", 0.123, 0.123, noFault)
	assertArrivesAs(t, "min=0,max=1", 2.0, 1, clamped)
	assertArrivesAs(t, "min=1", nan, 1, notFinite)
	assertArrivesAs[float32](t, "max=0.1", 0.1, 0.1, noFault)
	assertArrivesAs(t, "", -inf, -inf, notFinite)
	assertArrivesAs(t, "angle=360,bits=3", 370.0, 0, noFault)
	assertArrivesAs(t, "angle=360,bits=3", 180.0, -180, noFault)
	assertArrivesAs(t, "angle=360,bits=3", 130.0, 135, noFault)
	assertArrivesAs(t, "angle", inf, 0, notFinite)
	assert.True(t, math.IsNaN(float64(tagged[float32](t, "").roundTrip(float32(nan)))))
}

func TestEndsOfARangeArriveExactly(t *testing.T) {
	for _, tag := range []string{"step=0.1", "step=0.01", "bits=3", "bits=7", "bits=12"} {
		for _, end := range []float64{-0.3, 0.7} {
			assertArrivesAs(t, "min=-0.3,max=0.7,"+tag, end, end, noFault)
			assertArrivesAs(t, "min=-0.3,max=0.7,"+tag, float32(end), float32(end), noFault)
		}
	}
}

func TestQuantizingErrsByHalfAStepAndOnlyOnce(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for tag, step := range map[string]float64{
		"min=-3,max=3,step=0.01": 0.01, "min=-3,max=3,bits=32": 1e-8, "min=-3,max=4,bits=9": 7.0 / 511,
		"angle": 2 * math.Pi / 4096, "angle,bits=1": math.Pi, "angle,bits=32": 1e-8,
	} {
		p := tagged[float64](t, tag)
		for range 500 {
			v := random.Float64()*6 - 3
			got := p.roundTrip(v)
			require.InDelta(t, 0, math.Remainder(got-v, 2*math.Pi), step/2*1.001, tag)
			require.Equal(t, got, p.roundTrip(got), tag)
		}
		assert.Empty(t, p.faults())
	}
}

func dot(a, b [4]float64) float64 { return a[0]*b[0] + a[1]*b[1] + a[2]*b[2] + a[3]*b[3] }

func TestQuaternions(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for tag, radians := range map[string]float64{"quat": 0.005, "quat,bits=16": 0.0001, "quat,bits=32": 1e-6, "quat,bits=2": math.Pi} {
		p := tagged[[4]float64](t, tag)
		for range 500 {
			q := [4]float64{random.NormFloat64(), random.NormFloat64(), random.NormFloat64(), random.NormFloat64()}
			got := p.roundTrip(q)
			require.InDelta(t, 1, dot(got, got), 1e-9, tag)
			require.Less(t, 2*math.Acos(min(1, math.Abs(dot(q, got))/math.Sqrt(dot(q, q)))), radians, tag)
		}
	}

	type quat struct{ X, Y, Z, W float32 }
	assertArrivesAs(t, "quat", [2]quat{{Y: -1}, {}}, [2]quat{{Y: 1}, {W: 1}}, noFault)
	assertArrivesAs(t, "quat", quat{X: float32(math.NaN())}, quat{W: 1}, notFinite)
}

func TestLargestOfBreaksTiesTowardsW(t *testing.T) {
	floats := [4]float64{0, 0.5, -0.5, -1}
	for choice := range 256 {
		var q [4]float64
		for k := range q {
			q[k] = floats[choice>>(2*k)%4]
		}
		want := 3
		for k, v := range q {
			if math.Abs(v) > math.Abs(q[want]) {
				want = k
			}
		}
		assert.EqualValues(t, want, largestOf(q[0], q[1], q[2], q[3]), "%v", q)
	}
}

func TestAnyLanesGiveValuesInRange(t *testing.T) {
	type state struct {
		Pos   float32    `net:"min=-2,max=3,step=0.1"`
		Aim   float64    `net:"angle=360"`
		Level uint64     `net:"min=1,max=9"`
		Pose  [4]float64 `net:"quat"`
		On    bool
	}
	random, p := rand.New(rand.NewPCG(1, 2)), newHarness[state](t, Options{Untrusted: true})
	for range 500 {
		row := delta.Row{}
		for range p.Lanes() {
			row.Lanes = append(row.Lanes, uint32(int32(random.Uint32())>>random.IntN(32)))
		}
		v := p.valueOf(row)
		require.True(t, v.Pos >= -2 && v.Pos <= 3 && v.Aim >= -180 && v.Aim < 180 && v.Level >= 1 && v.Level <= 9, v)
		require.InDelta(t, 1, dot(v.Pose, v.Pose), 1e-9)
		p.rowOf(v)
	}
	assert.Empty(t, p.faults())
}

func TestFaultsAreCountedByFieldAndReportedOnce(t *testing.T) {
	p := tagged[vec](t, "min=0,max=1,step=1/8")
	var log strings.Builder
	p.env.LogFaults(slog.New(slog.NewTextHandler(&log, nil)))
	p.roundTrip(vec{0, 5})
	p.roundTrip(vec{float32(math.NaN()), 5})
	assert.Equal(t, []Fault{{Field: "V.X", NotFinite: 1}, {Field: "V.Y", Clamped: 2}}, p.faults())
	assert.Equal(t, []string{
		`field=V.Y why="a value is out of range and was clamped; widen min, max or maxlen"`,
		`field=V.X why="a value is NaN or infinite"`,
	}, regexp.MustCompile("field=.*").FindAllString(log.String(), -1))
}
