package delta

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/internal/codec/bitio"
)

// blobBytes returns the size of a blob's difference from an old one, once that has been decoded to the same.
func blobBytes(t *testing.T, blob, old []byte) int {
	var w bitio.Writer
	var r bitio.Reader
	encodeBlob(&w, string(blob), string(old), math.MaxInt)
	r.Reset(w.Bytes())
	require.True(t, string(blob) == decodeBlob(&r, string(old), max(len(blob), len(old))), "it decodes to something else")
	require.False(t, r.Failed())
	require.Less(t, r.Left(), 8)
	require.LessOrEqual(t, len(w.Bytes()), MaxBytes(nil, []int{max(len(blob), len(old))}))
	return len(w.Bytes())
}

// randomBlob returns bytes of which about one in sparseness is not zero.
func randomBlob(random *rand.Rand, size, sparseness int) []byte {
	blob := make([]byte, size)
	for i := range blob {
		if random.IntN(sparseness) == 0 {
			blob[i] = byte(random.Uint32())
		}
	}
	return blob
}

func TestAFewEditsCostTheirOwnBytesAndAFewMore(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for trial := range 2000 {
		old := randomBlob(random, 200+random.IntN(20_000), []int{1, 1, 1000}[trial%3])
		blob, edits, added := slices.Clone(old), 1+random.IntN(3), 0
		for range edits {
			size := 1 + random.IntN(40)
			at, other := random.IntN(len(blob)/2-size), len(blob)/2+random.IntN(len(blob)/2-size)
			switch random.IntN(4) {
			case 0:
				added += copy(blob[other:], randomBlob(random, size, 1))
			case 1:
				blob, added = slices.Insert(blob, at, randomBlob(random, size, 1)...), added+size
			case 2:
				blob = slices.Delete(blob, other, other+min(size, 10))
			case 3:
				first := slices.Clone(blob[at:][:size])
				copy(blob[at:], blob[other:][:size])
				copy(blob[other:], first)
			}
		}
		require.LessOrEqual(t, blobBytes(t, blob, old), added+10+32*edits, "trial %d", trial)
	}
}

func TestAnyBlobSurvivesAnyBaseline(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 5000 {
		old := randomBlob(random, random.IntN(300), 1+random.IntN(20))
		blob := randomBlob(random, random.IntN(100), 1+random.IntN(20))
		for range random.IntN(6) { // pieces of the old one, some more than once
			from := random.IntN(len(old) + 1)
			blob = slices.Insert(blob, random.IntN(len(blob)+1), old[from:][:random.IntN(len(old)-from+1)]...)
		}
		assert.LessOrEqual(t, blobBytes(t, blob, old), len(blob)+8)
	}
}

func FuzzDecodeBlob(f *testing.F) {
	old := "the quick brown fox jumps over the lazy dog"
	var w bitio.Writer
	encodeBlob(&w, "a lazy dog jumps over the quick brown fox!", old, math.MaxInt)
	f.Add(w.Bytes())
	f.Fuzz(func(t *testing.T, data []byte) {
		var r bitio.Reader
		r.Reset(data)
		require.LessOrEqual(t, len(decodeBlob(&r, old, 1<<20)), len(old)+len(data))
	})
}

// Each case is a worst one for the matcher, on a megabyte.
func BenchmarkBlob(b *testing.B) {
	random := rand.New(rand.NewPCG(1, 2))
	for name, sparseness := range map[string]int{"unrelated": 1, "dense": 4, "sparse": 50} {
		blob, old := string(randomBlob(random, 1<<20, sparseness)), string(randomBlob(random, 1<<20, sparseness))
		b.Run(name, func(b *testing.B) {
			var w bitio.Writer
			for b.Loop() {
				w.Reset()
				encodeBlob(&w, blob, old, math.MaxInt)
			}
		})
	}
}
