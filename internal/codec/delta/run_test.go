package delta

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/internal/codec/bitio"
	"github.com/oyako-net/oyako/internal/shorttest"
)

// randomTables returns a format, and code tables with a random model for every context of it.
func randomTables(random *rand.Rand) (*Format, *CodeTables) {
	lanes := make([]Lane, 1+random.IntN([]int{8, maxRunLanes}[random.IntN(2)]))
	for i := range lanes {
		lanes[i] = Lane{Bits: uint8(1 + random.IntN(32)), Wraps: random.IntN(4) == 0}
	}
	f := NewFormat(0, lanes, nil)
	var tables *CodeTables
	for context := range numContexts {
		spec := &modelSpec{make([]predictor, len(lanes)), make([]codeLengths, len(lanes)), make([]codeLengths, f.Vectors())}
		fit := func(l *codeLengths, symbols int) {
			var h histogram
			for range 4 * symbols {
				h[random.IntN(1+random.IntN(symbols))] += 3
			}
			l.fit(&h)
		}
		for i, lane := range lanes {
			spec.predictors[i] = predictor{rule: rule(random.IntN(int(numRules))), shift: wrapShift(lane), gain: random.Int32N(9)}
			if p := &spec.predictors[i]; p.rule == ruleVelocity {
				p.velocityLane, p.gain = uint16(min(i+1+random.IntN(3), len(lanes)-1)), int32(random.Uint32())>>random.IntN(32)
			}
			fit(&spec.residuals[i], numClasses)
		}
		for i, p := range spec.predictors {
			if p.rule == ruleVelocity && spec.predictors[p.velocityLane].rule == ruleVelocity {
				spec.predictors[i].rule = ruleConstant
			}
		}
		for v := range spec.masks {
			fit(&spec.masks[v], 1<<spec.maskBits(v))
		}
		if random.IntN(10) > 0 {
			tables = tables.withModel(f, context, spec.build())
		}
	}
	return f, tables
}

// randomRun returns rows that differ from their baselines by anything from nothing to all 32 bits.
func randomRun(random *rand.Rand, f *Format) *Run {
	run := &Run{Count: 1 + random.IntN(MaxRun), Age: 1 + random.IntN(24), Span: 2 * random.IntN(2)}
	size := 1 + random.IntN(32)
	perturb := func(from *Vector) *Vector {
		row := VectorAt(slices.Clone(from.Lanes(f.Stride())))
		for i, n := 0, random.IntN(3); i < len(f.Lanes()) && n > 0; i++ {
			if lane := &row.Lanes(len(f.Lanes()))[i]; random.IntN(2) == 0 {
				*lane = uint32(predictor{shift: wrapShift(f.Lanes()[i])}.wrap(*lane + uint32(int32(random.Uint32())>>(32-size)>>random.IntN(8))))
			}
		}
		return row
	}
	for i := range run.Count {
		run.Older[i] = perturb(VectorAt(make([]uint32, f.Stride())))
		run.Newer[i] = perturb(run.Older[i])
		run.Rows[i] = perturb(run.Newer[i])
	}
	return run
}

func baselineOf(run *Run, f *Format, i int) Baseline {
	n := len(f.Lanes())
	return Baseline{Age: run.Age, Span: run.Span, Newer: Row{Lanes: run.Newer[i].Lanes(n)}, Older: Row{Lanes: run.Older[i].Lanes(n)}}
}

func TestARunIsItsRecordsOneByOne(t *testing.T) {
	for seed := range shorttest.Count(uint64(150)) {
		random := rand.New(rand.NewPCG(seed, 0))
		f, tables := randomTables(random)
		for range 10 {
			run, offset := randomRun(random, f), random.IntN(20)
			var whole, single bitio.Writer
			whole.Write(1<<bitio.MaxBits-1, bitio.MaxBits) // leaves the buffer dirty
			whole.Reset()
			if offset > 0 {
				whole.Write(0x55555, offset)
			}
			single.Write(0x55555, offset)
			tables.EncodeRun(&whole, f, run)
			for i := range run.Count {
				tables.Encode(&single, f, Row{Lanes: run.Rows[i].Lanes(len(f.Lanes()))}, baselineOf(run, f, i))
				require.Equal(t, single.Len(), int(run.Ends[i]), "seed %d, record %d", seed, i)
			}
			require.Equal(t, single.Bytes(), whole.Bytes(), "seed %d", seed)

			sent := run.Rows
			decodeBothWays(t, tables, f, run, whole.Bytes(), offset)
			for i := range run.Count {
				require.Equal(t, sent[i].Lanes(f.Stride()), run.Rows[i].Lanes(f.Stride()), "seed %d, record %d", seed, i)
			}
		}
	}
}

func TestARunReadsNoiseAsItsRecordsDo(t *testing.T) {
	for seed := range shorttest.Count(uint64(150)) {
		random := rand.New(rand.NewPCG(seed, 1))
		f, tables := randomTables(random)
		noise := make([]byte, random.IntN(400))
		for i := range noise {
			noise[i] = byte(random.Uint32())
		}
		decodeBothWays(t, tables, f, randomRun(random, f), noise, 0)
	}
}

func decodeBothWays(t *testing.T, tables *CodeTables, f *Format, run *Run, data []byte, offset int) {
	var whole, single bitio.Reader
	whole.Reset(data)
	single.Reset(data)
	whole.Skip(uint(offset))
	single.Skip(uint(offset))
	for i := range run.Count {
		run.Rows[i] = VectorAt(slices.Repeat([]uint32{7}, f.Stride()))
	}
	tables.DecodeRun(&whole, f, run)
	for i := range run.Count {
		row := make([]uint32, f.Stride())
		tables.Decode(&single, f, Row{Lanes: row[:len(f.Lanes())]}, baselineOf(run, f, i))
		require.Equal(t, row, run.Rows[i].Lanes(f.Stride()))
	}
	require.Equal(t, single.Left(), whole.Left())
}
