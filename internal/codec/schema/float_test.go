package schema

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
)

// One value always goes by plain Go, and many go by the kernels where there are any.
func TestABatchIsItsValuesOneByOne(t *testing.T) {
	for _, tag := range []string{"min=-512,max=512,step=1/64", "min=0.1,max=7,bits=9", "step=0.01", "angle,bits=10", "angle=360,bits=7"} {
		checkBatchEqualsSingles[float32](t, tag)
		checkBatchEqualsSingles[float64](t, tag)
	}
}

func checkBatchEqualsSingles[T anyFloat](t *testing.T, tag string) {
	const stride = 3
	random, many, one := rand.New(rand.NewPCG(1, 2)), tagged[T](t, tag), tagged[T](t, tag)
	edgeCases := []float64{math.NaN(), math.Inf(1), math.Inf(-1), 1e30, -3e9, 512, -512, 7, 0.1, 1.0 / 128, 3.0 / 128, math.Pi, math.Copysign(0, -1)}
	for range 300 {
		values := make([]T, 1+random.IntN(20))
		pointers, lanes := make([]*Value, len(values)), make([]uint32, stride*len(values))
		for i := range values {
			pointers[i] = ValueOf(&values[i])
			values[i] = T(0.1 + 6.9*random.Float64())
			if random.IntN(10) == 0 {
				values[i] = T(edgeCases[random.IntN(len(edgeCases))])
			}
		}
		many.CaptureLanes(&many.env, pointers, lanes, stride)
		for i, v := range values {
			require.Equal(t, []uint32{one.rowOf(v).Lanes[0], 0, 0}, lanes[i*stride:][:stride], "%v with %s", v, tag)
			if random.IntN(4) == 0 {
				lanes[i*stride] = random.Uint32()
			}
		}
		require.Equal(t, one.faults(), many.faults())

		many.ApplyLanes(&many.env, pointers, lanes, stride)
		for i, v := range values {
			one.row.Lanes[0] = lanes[i*stride]
			require.Equal(t, math.Float64bits(float64(one.valueOf(one.row))), math.Float64bits(float64(v)), tag)
		}
	}
}
