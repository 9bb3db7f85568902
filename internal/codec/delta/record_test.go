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

// nextRow returns the row after last. Lanes change in different ways, so that every rule finds a use.
func nextRow(random *rand.Rand, f *Format, last Row) Row {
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
		row.Lanes[i] = uint32(predictor{shift: wrapShift(lane)}.wrap(row.Lanes[i]))
	}
	for i := range row.Blobs {
		if random.IntN(3) == 0 {
			row.Blobs[i] = strings.Repeat("a", random.IntN(5)) + strings.Repeat("b", random.IntN(5)) + strings.Repeat("a", random.IntN(5))
		}
	}
	return row
}

func TestRecordsSurviveEveryVersionOfTheTables(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var formats []*Format
	var histories [][]Row
	for id, lanes := range []int{0, 1, 7, 8, 9, 30, maxTrainedLanes + 1} {
		formats = append(formats, randomFormat(random, id, lanes))
		histories = append(histories, slices.Repeat([]Row{formats[id].NewRow()}, 30))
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
			f, history := formats[i%len(formats)], &histories[i%len(formats)]
			row, got := nextRow(random, f, (*history)[0]), f.NewRow()
			base := Baseline{Age: []int{0, 1, 1, 1, 3, 24}[random.IntN(6)], Span: 2 * random.IntN(2)}
			if base.Age > 0 {
				base.Newer, base.Older = (*history)[base.Age-1], (*history)[base.Age+1]
			}
			w.Reset()
			trainer.Encode(&w, sent, f, row, base)
			r := readerOf(&w)
			received.Decode(r, f, got, base)
			require.True(t, row.Equal(got))
			require.Equal(t, -w.Len()&7, r.Left())
			require.LessOrEqual(t, len(w.Bytes()), MaxBytes(f.Lanes(), f.BlobLimits()))
			*history = append([]Row{row}, (*history)[:29]...)
		}
		trainer.Step()
	}

	used := map[rule]bool{}
	for _, m := range received.byFormat[5].models {
		for _, p := range m.predictors {
			used[p.rule] = used[p.rule] || m.spec != nil
		}
	}
	assert.Equal(t, map[rule]bool{ruleConstant: true, ruleLinear: true, ruleVelocity: true, ruleXor: true, ruleReplace: true}, used)
}

func TestUnchangedRowTakesABitForEachVectorAndBlob(t *testing.T) {
	f := NewFormat(0, slices.Repeat([]Lane{{Bits: 16}}, 9), []int{10})
	row := nextRow(rand.New(rand.NewPCG(1, 2)), f, f.NewRow())
	var w bitio.Writer
	DefaultTables.Encode(&w, f, row, Baseline{Age: 1, Newer: row})
	assert.Equal(t, 3, w.Len())
}

func TestBlobSendsOnlyItsChangedMiddle(t *testing.T) {
	ends := strings.Repeat("x", 500)
	old, blobs, got := []string{ends + "old" + ends}, []string{ends + "fresh" + ends}, []string{""}
	var w bitio.Writer
	encodeBlobs(&w, blobs, old, 0)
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
			require.Less(t, int(class), numClasses)
			require.Equal(t, raw, uint(classRanges[class].raw))
			require.Equal(t, residual>>raw, uint32(classRanges[class].top))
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
		var fitted, read codeLengths
		var w bitio.Writer
		fitted.fit(&h)
		fitted.write(&w)
		read.read(readerOf(&w), escape)
		require.Equal(t, fitted, read)

		c := newPrefixCode(&read, 8)
		require.Equal(t, fitted.cost(&h, 8), c.cost(&h))
		for symbol, entry := range c.encode {
			got, n := c.next(uint64(entry>>8)|random.Uint64()<<uint8(entry), 8)
			require.Equal(t, [2]int{symbol, int(uint8(entry))}, [2]int{int(got), int(n)})
		}
	}
}

func TestInvalidChangesAreMalformed(t *testing.T) {
	f := NewFormat(0, []Lane{{Bits: 8}}, nil)
	read := func(f *Format, specs ...modelSpec) error {
		var w bitio.Writer
		for _, d := range specs {
			w.Bool(true)
			w.Uint(1)
			d.write(&w)
		}
		w.Bool(false)
		_, err := DefaultTables.ReadChanges(readerOf(&w), func() *Format { return f })
		return err
	}
	plain := []codeLengths{{escape: 1}}
	good := modelSpec{[]predictor{{}}, plain, plain}
	require.NoError(t, read(f, good))
	for name, err := range map[string]error{
		"unknown format": read(nil, good),
		"twice":          read(f, good, good),
		"unknown rule":   read(f, modelSpec{[]predictor{{rule: numRules}}, plain, plain}),
		"unknown lane":   read(f, modelSpec{[]predictor{{rule: ruleVelocity, velocityLane: 1}}, plain, plain}),
		"overfull code":  read(f, modelSpec{good.predictors, []codeLengths{{0: 1, 1: 1, escape: 1}}, plain}),
		"mask too wide":  read(f, modelSpec{good.predictors, plain, []codeLengths{{2: 1, escape: 1}}}),
	} {
		assert.ErrorIs(t, err, errMalformed, name)
	}
}
