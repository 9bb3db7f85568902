package bitio

import (
	"encoding/hex"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func readerOf(w *Writer) *Reader {
	r := new(Reader)
	r.Reset(w.Bytes())
	return r
}

func TestBitsGoLeastSignificantFirst(t *testing.T) {
	var w Writer
	assert.Empty(t, w.Bytes())
	w.Bool(true)
	w.Write(0xf2, 3)
	w.Uint(2)
	w.Write(0x1ff, 9)
	w.Int(-1)
	assert.Equal(t, 19, w.Len())
	assert.Equal(t, []byte{0b1110_0101, 0xff, 0b010}, w.Bytes())
}

func TestWhatIsWrittenIsRead(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var w Writer
	for range 300 {
		w.Reset()
		var checks []func(*Reader)
		for range random.IntN(50) {
			n := random.IntN(65)
			v, small := random.Uint64(), random.Uint64()>>(10+random.IntN(55))
			var check func(*Reader)
			switch before := w.Len(); random.IntN(7) {
			case 0:
				n = min(n, MaxBits)
				w.Write(v, n)
				check = func(r *Reader) { require.Equal(t, v&(1<<n-1), r.Read(n)) }
			case 1:
				w.Wide(v, n)
				check = func(r *Reader) { require.Equal(t, v&(1<<n-1), r.Wide(n)) }
			case 2:
				w.Uint(small)
				check = func(r *Reader) { require.Equal(t, small, r.Uint()) }
			case 3:
				signed := int64(small) * int64(n%3-1)
				w.Int(signed)
				check = func(r *Reader) { require.Equal(t, signed, r.Int()) }
			case 4:
				text := "the quick brown fox"[:n%20]
				Data(&w, text)
				check = func(r *Reader) { require.Equal(t, "+"+text, string(r.Data([]byte("+"), len(text)))) }
			case 5:
				w.Align()
				require.Equal(t, (before+7)/8*8, w.Len())
				check = func(r *Reader) {
					require.Zero(t, r.Peek()&(1<<(-before&7)-1), "padding")
					r.Align()
				}
			default:
				w.Wide(v, n)
				w.Truncate(before)
				continue
			}
			checks = append(checks, check)
		}
		r := readerOf(&w)
		for _, check := range checks {
			check(r)
		}
		require.Equal(t, -w.Len()&7, r.Left())
		require.Zero(t, r.Peek(), "padding")
	}
}

func TestSpliceEqualsCopyingBitByBit(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		var src, got, want Writer
		for range random.IntN(8) {
			src.Write(random.Uint64(), random.IntN(MaxBits+1))
		}
		to := random.IntN(src.Len() + 1)
		from, offset := random.IntN(to+1), random.IntN(20)
		if random.IntN(3) == 0 {
			from, offset = from&^7, offset&^7
		}
		got.Write(^uint64(0), offset)
		got.Splice(&src, from, to)
		got.Bool(true)

		r := readerOf(&src)
		r.Skip(uint(from))
		want.Write(^uint64(0), offset)
		for range to - from {
			want.Bool(r.Bool())
		}
		want.Bool(true)
		require.Equal(t, want.Bytes(), got.Bytes())
	}
}

func TestFailureSticksAndYieldsZeros(t *testing.T) {
	for name, read := range map[string]func(*Reader){
		"past the end":   func(r *Reader) { r.Skip(1000) },
		"over the limit": func(r *Reader) { r.Below(2) },
		"no room":        func(r *Reader) { r.Below(-1) },
		"endless number": func(r *Reader) { r.Skip(3); r.Uint() },
		"missing data":   func(r *Reader) { assert.Nil(t, r.Data(nil, 1<<30)) },
	} {
		var r Reader
		r.Reset([]byte{0b110, 0, 0, 0, 0, 0, 0, 0, 0xff})
		read(&r)
		assert.Zero(t, r.Wide(64), name)
		assert.Zero(t, r.Uint(), name)
		assert.True(t, r.Failed(), name)
	}
}

func TestUnwrapFindsTheNearest(t *testing.T) {
	for _, near := range []int64{-70_000, -1, 0, 65_535, 65_536, 1 << 40} {
		for _, offset := range []int64{-32_768, -1, 0, 1, 32_767} {
			assert.Equal(t, near+offset, Unwrap(uint64(uint16(near+offset)), 16, near))
		}
	}
}

func TestPutPackedEqualsWritingEachValue(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 200 {
		var got, want Writer
		words := make([]uint64, random.IntN(40))
		for i := range words {
			length := random.IntN(MaxBits + 1)
			value := random.Uint64() & (1<<length - 1)
			words[i] = value<<8 | uint64(length)
			want.Write(value, length)
		}
		got.Reserve(want.Len())
		require.Equal(t, len(words), got.PutPacked(append(words, PackedStop, 1<<8|1)))
		require.Equal(t, want.Len(), got.Len())
		require.Equal(t, hex.EncodeToString(want.Bytes()), hex.EncodeToString(got.Bytes()))
	}
}
