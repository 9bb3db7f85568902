package delta

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/oyako-net/oyako/internal/codec/bitio"
)

// trainedRuns returns runs of entities that turn and move, and the code tables that have been learnt from them.
func trainedRuns() (*Format, *CodeTables, []*Run) {
	f := NewFormat(0, []Lane{{Bits: 16}, {Bits: 16}, {Bits: 11}, {Bits: 11}, {Bits: 10, Wraps: true}, {Bits: 7}}, nil)
	random, runs := rand.New(rand.NewPCG(1, 1)), make([]*Run, 32)
	for i := range runs {
		runs[i] = &Run{Count: MaxRun, Age: 3, Span: 2}
		for j := range MaxRun {
			x, y, angle, turn := 9000*random.Float64(), 9000*random.Float64(), random.Float64(), 0.02*random.NormFloat64()
			step := func(ticks int) *Vector {
				var vx, vy float64
				for range ticks {
					turn += 0.007 * random.NormFloat64()
					angle += turn
					vx, vy = 320*math.Cos(angle), 320*math.Sin(angle)
					x, y = x+vx/30, y+vy/30
				}
				return &Vector{uint32(int32(x)), uint32(int32(y)), uint32(int32(vx)), uint32(int32(vy)), uint32(int32(163 * angle)), 100}
			}
			runs[i].Older[j], runs[i].Newer[j], runs[i].Rows[j] = step(1), step(2), step(3)
		}
	}
	var t Trainer
	for range 100 {
		var w bitio.Writer
		for _, run := range runs {
			t.EncodeRun(&w, t.Tables(), f, run)
		}
		t.Step()
	}
	return f, t.Tables(), runs
}

// With -tags purego these measure plain Go.
func BenchmarkRuns(b *testing.B) {
	f, tables, runs := trainedRuns()
	var w bitio.Writer
	var r bitio.Reader
	each := func(count int, begin func(), code func(*Run)) func(*testing.B) {
		return func(b *testing.B) {
			w.Reset()
			for _, run := range runs {
				run.Count = count
				tables.EncodeRun(&w, f, run)
			}
			for b.Loop() {
				begin()
				for _, run := range runs {
					code(run)
				}
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*len(runs)*count), "ns/record")
		}
	}
	for _, count := range []int{MaxRun, 8, 1} {
		b.Run(fmt.Sprint("encode/", count), each(count, w.Reset, func(run *Run) { tables.EncodeRun(&w, f, run) }))
		b.Run(fmt.Sprint("decode/", count), each(count, func() { r.Reset(w.Bytes()) }, func(run *Run) { tables.DecodeRun(&r, f, run) }))
	}
}
