package history

import (
	"maps"
	"math/bits"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/internal/codec/delta"
)

// reference is every row that a slot has been given, by snapshot.
type reference map[int64]delta.Row

func (r reference) at(snapshot int64) delta.Row {
	snapshots := slices.Sorted(maps.Keys(r))
	i, found := slices.BinarySearch(snapshots, snapshot)
	if !found {
		i = max(i-1, 0)
	}
	return r[snapshots[i]]
}

func randomRow(random *rand.Rand, lanes, blobs int) delta.Row {
	var row delta.Row
	for range lanes {
		row.Lanes = append(row.Lanes, random.Uint32())
	}
	for range blobs {
		row.Blobs = append(row.Blobs, strconv.Itoa(random.IntN(2)))
	}
	return row
}

func TestItAgreesWithAMapOfAllRows(t *testing.T) {
	slots := []int{0, 1, 63, 64, 200}
	for seed := range uint64(60) {
		random, h, want := rand.New(rand.NewPCG(seed, 0)), New(MinDepth), map[int]reference{}
		for now := int64(1); now < 400; now += 1 + int64(random.IntN(40)/39*random.IntN(50)) {
			h.Advance(now)
			if random.IntN(30) == 0 {
				h.Forget(now - 10)
			}
			for range random.IntN(6) {
				slot, snapshot := slots[random.IntN(len(slots))], max(now-int64(random.IntN(3)*random.IntN(4)), h.Oldest()+1)
				h.Grow(slot/BlockSize + 1)
				if want[slot] == nil || random.IntN(25) == 0 {
					want[slot] = reference{snapshot: randomRow(random, 1+random.IntN(20), random.IntN(2))}
					h.Start(slot, snapshot, want[slot][snapshot])
					continue
				}
				last := want[slot].at(now)
				row := randomRow(random, len(last.Lanes), len(last.Blobs))
				if vectors := (len(row.Lanes) + 7) / 8; snapshot > h.Last(slot) && random.IntN(2) == 0 {
					row.Blobs = last.Blobs
					padded := append(slices.Clone(row.Lanes), make([]uint32, 8)...)
					h.PutRun(slot/BlockSize, 1<<(slot%BlockSize), snapshot, delta.VectorAt(padded), vectors)
				} else {
					h.Put(slot, snapshot, row)
				}
				want[slot][snapshot] = row
			}
			checkAgainst(t, h, want, h.Oldest()+random.Int64N(now-h.Oldest()+1))
		}
	}
}

func checkAgainst(t *testing.T, h *History, want map[int]reference, snapshot int64) {
	members := uint64(0)
	for slot, rows := range want {
		row := rows.at(snapshot)
		require.Equal(t, row, h.At(slot, snapshot, len(row.Lanes)), "slot %d at %d", slot, snapshot)
		if slot < BlockSize {
			members |= 1 << slot
		}
	}
	if members == 0 {
		return
	}
	var gathered [BlockSize]*delta.Vector
	h.Gather(gathered[:], 0, members, snapshot)
	for n := 0; members != 0; n, members = n+1, members&(members-1) {
		require.Same(t, h.RowAt(bits.TrailingZeros64(members), snapshot), gathered[n])
	}
}

func TestWhatIsForgottenIsFreed(t *testing.T) {
	h := New(MinDepth)
	h.Grow(1)
	h.Advance(1)
	h.Start(0, 1, delta.Row{Lanes: []uint32{0}, Blobs: []string{""}})
	for now := int64(2); now < 1000; now++ {
		h.Advance(now)
		h.Put(0, now, delta.Row{Lanes: []uint32{uint32(now)}, Blobs: []string{strconv.Itoa(int(now))}})
	}
	assert.LessOrEqual(t, len(h.oldRows.items), 2*MinDepth)
	h.Advance(2000)
	assert.Equal(t, []blobVersion{{999, []string{"999"}}}, h.blocks[0].blobs.versions[0])
}

func TestDepthCoversASecondAndAHalf(t *testing.T) {
	for rate, depth := range map[int]int{1: 32, 20: 32, 30: 64, 60: 128, 240: 512} {
		assert.Equal(t, depth, Depth(rate), "at %d a second", rate)
	}
}
