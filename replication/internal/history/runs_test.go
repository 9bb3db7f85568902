package history

import (
	"math/bits"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/internal/codec/delta"
)

func TestTracksTogetherAreTracksOneByOne(t *testing.T) {
	for _, lanes := range []int{3, 11} {
		random, pool := rand.New(rand.NewPCG(1, 2)), newPool(lanes, 0)
		vectors := pool.format.Vectors()
		var together, alone Tracks
		for i := range together {
			together[i], alone[i] = pool.New(), pool.New()
		}
		rows := make([]delta.Vector, delta.MaxRun*vectors)
		for step := int64(1); step < 400; step++ {
			// A quarter always move, and the rest more and more seldom.
			members := uint64(0xffff) | random.Uint64()&(1<<32-1) | random.Uint64()&random.Uint64()&random.Uint64()&random.Uint64()&random.Uint64()
			for rest, n := members, 0; rest != 0; rest, n = rest&(rest-1), n+vectors {
				row := rowOf(pool, random.Uint32())
				copy(rows[n].Lanes(lanes), row.Lanes)
				alone[bits.TrailingZeros64(rest)].Put(step, row)
			}
			together.Put(members, step, &rows[0], vectors)

			run := delta.Run{Age: 1 + random.IntN(MaxAge), Span: 2 * random.IntN(2)}
			rest, n := together.Gather(&run, ^uint64(0), pool, step, step), 0
			for ; n < delta.MaxRun && alone[n].AtPadded(step-int64(run.Age+run.Span)) != nil; n++ {
				require.True(t, run.Rows[n].Equal(alone[n].LastPadded(), vectors))
				require.True(t, run.Newer[n].Equal(alone[n].AtPadded(step-int64(run.Age)), vectors))
				require.True(t, run.Older[n].Equal(alone[n].AtPadded(step-int64(run.Age+run.Span)), vectors))
			}
			require.Equal(t, n, run.Count)
			require.Equal(t, ^uint64(0)<<n, rest)
			require.EqualValues(t, 1, together.Gather(&run, 1, pool, step, step-1), "a row is too new")
			require.EqualValues(t, 1, together.Gather(&run, 1, newPool(lanes, 0), step, step), "it is of another pool")
		}
	}
}
