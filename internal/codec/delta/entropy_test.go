package delta

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/internal/codec/bitio"
)

func readerOf(w *bitio.Writer) *bitio.Reader {
	r := new(bitio.Reader)
	r.Reset(w.Bytes())
	return r
}

func randomFormat(random *rand.Rand, id, lanes int) *Format {
	list := make([]Lane, lanes)
	for i := range list {
		list[i] = Lane{Bits: uint8(1 + random.IntN(32)), Wraps: random.IntN(4) == 0, Enum: random.IntN(4) == 0}
	}
	return NewFormat(id, list, slices.Repeat([]int{12}, random.IntN(3)))
}

// follow returns the row after last. Lanes differ in habit, so that every rule finds a use.
func follow(random *rand.Rand, f *Format, last Row) Row {
	row := f.NewRow()
	row.Set(last)
	for i, lane := range f.Lanes() {
		switch v := &row.Lanes[i]; {
		case random.IntN(100) == 0:
			*v = random.Uint32() >> random.IntN(32)
		case i%5 == 0:
			*v = uint32(random.IntN(400) - 200)
		case i%5 == 1:
			*v += row.Lanes[i-1] + last.Lanes[i-1]
		case i%5 == 2:
			*v += 1000
		case i%5 == 3:
			*v = uint32(random.IntN(2)) << 20
		}
		row.Lanes[i] = uint32(predictor{shift: shiftOf(lane)}.wrap(row.Lanes[i]))
	}
	for i := range row.Blobs {
		if random.IntN(3) == 0 {
			row.Blobs[i] = strings.Repeat("a", random.IntN(5)) + strings.Repeat("b", random.IntN(5)) + strings.Repeat("a", random.IntN(5))
		}
	}
	return row
}

func TestRecordsSurviveEveryBook(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var formats []*Format
	var pasts [][]Row
	for id, lanes := range []int{0, 1, 7, 8, 9, 30, maxTrainedLanes + 1} {
		formats = append(formats, randomFormat(random, id, lanes))
		pasts = append(pasts, slices.Repeat([]Row{formats[id].NewRow()}, 30))
	}
	var trainer Trainer
	sent, received := trainer.Tables(), trainer.Tables()
	var w bitio.Writer
	for range 400 {
		w.Reset()
		trainer.Tables().WriteChanges(&w, sent, func(f *Format) { w.Uint(uint64(f.ID())) })
		r, err := readerOf(&w), error(nil)
		received, err = received.ReadChanges(r, func() *Format { return formats[r.Uint()] })
		require.NoError(t, err)
		sent = trainer.Tables()

		for i := range 10 * len(formats) {
			f, past := formats[i%len(formats)], &pasts[i%len(formats)]
			row, got := follow(random, f, (*past)[0]), f.NewRow()
			base := Baseline{Age: []int{0, 1, 1, 1, 3, 24}[random.IntN(6)], Span: 2 * random.IntN(2)}
			if base.Age > 0 {
				base.Newer, base.Older = (*past)[base.Age-1], (*past)[base.Age+1]
			}
			w.Reset()
			trainer.Encode(&w, sent, f, row, base)
			r := readerOf(&w)
			received.Decode(r, f, got, base)
			require.True(t, row.Equal(got))
			require.Equal(t, -w.Len()&7, r.Left())
			require.LessOrEqual(t, len(w.Bytes()), MaxBytes(f.Lanes(), f.BlobLimits()))
			*past = append([]Row{row}, (*past)[:29]...)
		}
		trainer.Step()
	}

	used := map[rule]bool{}
	for _, m := range received.pages[5].models {
		for _, p := range m.predictors {
			used[p.rule] = used[p.rule] || m.source != nil
		}
	}
	assert.Equal(t, map[rule]bool{constant: true, linear: true, driven: true, toggled: true, replaced: true}, used)
}

func TestUnchangedRowTakesABitAGroupAndBlob(t *testing.T) {
	f := NewFormat(0, slices.Repeat([]Lane{{Bits: 16}}, 9), []int{10})
	row := follow(rand.New(rand.NewPCG(1, 2)), f, f.NewRow())
	var w bitio.Writer
	(*CodeTables)(nil).Encode(&w, f, row, Baseline{Age: 1, Newer: row})
	assert.Equal(t, 3, w.Len())
}

func TestBlobSendsOnlyItsChangedMiddle(t *testing.T) {
	ends := strings.Repeat("x", 500)
	old, blobs, got := []string{ends + "old" + ends}, []string{ends + "fresh" + ends}, []string{""}
	var w bitio.Writer
	encodeBlobs(&w, blobs, old)
	assert.Less(t, len(w.Bytes()), 12)
	decode := func(r *bitio.Reader, limit int) {
		DefaultTables.Decode(r, NewFormat(0, nil, []int{limit}), Row{Blobs: got}, Baseline{Age: 1, Newer: Row{Blobs: old}})
	}
	decode(readerOf(&w), 1005)
	assert.Equal(t, blobs, got)

	r := readerOf(&w)
	decode(r, 1004)
	assert.True(t, r.Failed(), "beyond the limit")
}

func TestClassesCoverEveryResidual(t *testing.T) {
	for n := range 32 {
		for _, residual := range []uint32{1 << n, 1<<n | 1<<n>>1, 2<<n - 1} {
			class, raw := classify(residual)
			top, extentRaw := extent(class)
			require.Less(t, int(class), classes)
			require.Equal(t, raw, extentRaw)
			require.Equal(t, residual>>raw, top)
		}
	}
}

func TestFittedCodesCarryEverySymbol(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for round := range 200 {
		var h histogram
		for i := range min(2*round, escape) {
			h[i] = []uint32{8, 1 << (i % 20), random.Uint32N(50)}[round%3]
		}
		var fitted, read lengths
		var w bitio.Writer
		fitted.fit(&h)
		fitted.write(&w)
		read.read(readerOf(&w), escape)
		require.Equal(t, fitted, read)

		c := newCode(&read, 8)
		require.Equal(t, fitted.cost(&h, 8), c.cost(&h))
		for symbol, entry := range c.encode {
			got, n := c.next(uint64(entry>>8)|random.Uint64()<<uint8(entry), 8)
			require.Equal(t, [2]int{symbol, int(uint8(entry))}, [2]int{int(got), int(n)})
		}
	}
}

func TestFalseChangesAreMalformed(t *testing.T) {
	f := NewFormat(0, []Lane{{Bits: 8}}, nil)
	read := func(f *Format, drafts ...draft) error {
		var w bitio.Writer
		for _, d := range drafts {
			w.Bool(true)
			w.Uint(1)
			d.write(&w)
		}
		w.Bool(false)
		_, err := (*CodeTables)(nil).ReadChanges(readerOf(&w), func() *Format { return f })
		return err
	}
	plain := []lengths{{escape: 1}}
	good := draft{[]predictor{{}}, plain, plain}
	require.NoError(t, read(f, good))
	for name, err := range map[string]error{
		"unknown format": read(nil, good),
		"twice":          read(f, good, good),
		"unknown rule":   read(f, draft{[]predictor{{rule: rules}}, plain, plain}),
		"unknown driver": read(f, draft{[]predictor{{rule: driven, driver: 1}}, plain, plain}),
		"overfull code":  read(f, draft{good.predictors, []lengths{{0: 1, 1: 1, escape: 1}}, plain}),
		"mask too wide":  read(f, draft{good.predictors, plain, []lengths{{2: 1, escape: 1}}}),
	} {
		assert.ErrorIs(t, err, errMalformed, name)
	}
}
