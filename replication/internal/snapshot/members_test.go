package snapshot

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/internal/codec/bitio"
)

// randomSet returns a set of so many words, with a share of the slots of a random range, or of all.
func randomSet(random *rand.Rand, words int) []uint64 {
	set, share := make([]uint64, words), []float64{0.002, 0.1, 0.5, 0.99, 1}[random.IntN(5)]
	first, end := 0, words*blockSize
	if random.IntN(2) == 0 {
		first = random.IntN(end)
		end = first + random.IntN(end-first+1)
	}
	for slot := first; slot < end; slot++ {
		if random.Float64() < share {
			addSlot(set, slot)
		}
	}
	return set
}

func TestAnyMembersAreReadAsWrittenWhateverTheClientFindsOfTheUnsure(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 5000 {
		sec, ref := section{width: 1 << random.IntN(5)}, baselineRef{age: 1, paired: random.IntN(4) > 0}
		members, noise, found := randomSet(random, sec.width), randomSet(random, sec.width), randomSet(random, sec.width)
		var predicted *memberPrediction
		if ref.paired {
			predicted = new(memberPrediction)
			for w, unsure := range randomSet(random, sec.width) {
				predicted.unsure[w] = unsure & random.Uint64() & random.Uint64() & random.Uint64()
				predicted.moving[w] = (members[w] ^ noise[w]&random.Uint64()) &^ predicted.unsure[w]
				found[w] = predicted.moving[w] | found[w]&predicted.unsure[w]
			}
		}
		var w bitio.Writer
		writeMembers(&w, sec, ref, members, predicted)
		w.Write(0b1011, 4)

		var r bitio.Reader
		r.Reset(w.Bytes())
		got := make([]uint64, sec.width)
		readMembers(&r, sec, ref, got, func() { copy(got, found) })
		require.Equal(t, members, got)
		require.EqualValues(t, 0b1011, r.Read(4))
	}
}

func TestMembersThatWereInMotionOrFillTheSectionTakeAFewBits(t *testing.T) {
	sec, ref := wholePage(0), baselineRef{age: 1, paired: true}
	var scattered, all memberPrediction
	for slot := 0; slot < pageSize; slot += 7 {
		addSlot(scattered.moving[:], slot)
	}
	var w bitio.Writer
	writeMembers(&w, sec, ref, scattered.moving[:], &scattered)
	assert.Equal(t, 3, w.Len())

	w.Reset()
	fillRange(all.moving[:], 0, pageSize)
	writeMembers(&w, sec, ref, all.moving[:], nil)
	assert.Equal(t, 4, w.Len())
}
