package history

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	_ "github.com/oyako-net/oyako/codec" // for delta.NewFormat
	"github.com/oyako-net/oyako/internal/codec/delta"
)

func newPool(lanes, blobs int) *Pool {
	return NewPool(delta.NewFormat(0, slices.Repeat([]delta.Lane{{Bits: 32}}, lanes), slices.Repeat([]int{100}, blobs)))
}

func rowOf(p *Pool, v uint32) delta.Row {
	row := p.format.NewRow()
	for i := range row.Lanes {
		row.Lanes[i] = v + uint32(i)
	}
	for i := range row.Blobs {
		row.Blobs[i] = fmt.Sprint(v, i)
	}
	return row
}

// model is a track that forgets nothing.
type model struct {
	rows   map[int64]uint32
	newest int64
}

func (m *model) put(step int64, v uint32) {
	if len(m.rows) == 0 || step > m.newest {
		m.newest = step
	}
	if step > m.newest-Depth {
		m.rows[step] = v
	}
}

func (m *model) at(step int64) (v uint32, ok bool) {
	for _, s := range slices.Sorted(maps.Keys(m.rows)) {
		if s <= step && step > m.newest-Depth {
			v, ok = m.rows[s], true
		}
	}
	return v, ok
}

func TestTracksAgreeWithAModel(t *testing.T) {
	for _, size := range [][2]int{{3, 0}, {2, 2}, {0, 1}, {0, 0}, {pageLanes + 1, 0}} {
		random, pool := rand.New(rand.NewPCG(1, 2)), newPool(size[0], size[1])
		var tracks [9]Track
		var models [9]model
		for range 3000 {
			i := random.IntN(len(tracks))
			track, m := &tracks[i], &models[i]
			if m.rows == nil || random.IntN(40) == 0 {
				track.Release()
				*track, *m = pool.New(), model{map[int64]uint32{}, random.Int64N(200) - 100}
				require.Nil(t, track.AtPadded(m.newest))
			}
			reach := []int64{2, 8, Depth + 2, 3 * Depth}[random.IntN(4)]
			step, v := m.newest+random.Int64N(2*reach+1)-reach, random.Uint32()
			track.Put(step, rowOf(pool, v))
			m.put(step, v)
			require.Equal(t, m.newest, track.Newest())
			require.True(t, rowOf(pool, m.rows[m.newest]).Equal(track.Last()))

			for _, step := range []int64{m.newest + 5, m.newest - random.Int64N(Depth), m.newest - Depth + 1, m.newest - Depth} {
				var row delta.Row
				want, ok := m.at(step)
				require.Equal(t, ok, track.At(step, &row))
				require.True(t, !ok || rowOf(pool, want).Equal(row))
			}
		}
	}
}

func TestReleasedTrackKeepsNoBlobs(t *testing.T) {
	pool := newPool(1, 2)
	track := pool.New()
	for step := range int64(Depth) {
		track.Put(step, rowOf(pool, 1))
	}
	blobs := track.page.blobs
	track.Release()
	assert.Zero(t, track)
	assert.Equal(t, make([]string, len(blobs)), blobs)
}

func TestSteadyUseAllocatesNothing(t *testing.T) {
	pool := newPool(4, 1)
	row := rowOf(pool, 1)
	assert.Zero(t, testing.AllocsPerRun(10, func() {
		track := pool.New()
		for step := range int64(100) {
			track.Put(3*step, row)
		}
		track.Release()
	}))
}
