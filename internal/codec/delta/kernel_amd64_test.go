//go:build !purego

package delta

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/internal/codec/bitio"
)

// If the kernels left every record to plain Go, every other test would still pass.
func TestKernelsTakeOrdinaryRecords(t *testing.T) {
	if !useKernels {
		t.Skip("this processor has no AVX2")
	}
	f := NewFormat(0, []Lane{{Bits: 16}, {Bits: 16}}, nil)
	spec := &modelSpec{make([]predictor, 2), []codeLengths{{2: 1, escape: 1}, {2: 1, escape: 1}}, []codeLengths{{3: 1, escape: 1}}}
	tables := DefaultTables.withModel(f, firstContext(1)+stateSingle, spec.build())
	run := &runCoder{Run: &Run{Count: MaxRun, Age: 1}}
	for i := range MaxRun {
		run.Rows[i], run.Newer[i] = &Vector{1, 1}, &Vector{}
	}
	run.prepare(tables, f)

	var w bitio.Writer
	w.Reserve(MaxRun * 2 * maxLaneBits)
	written, _ := encodeFast(&w, run)
	require.Equal(t, MaxRun, written)
	require.Equal(t, 3*MaxRun, w.Len())
	var r bitio.Reader
	r.Reset(w.Bytes())
	read, _ := decodeFast(&r, run)
	require.Equal(t, MaxRun, read)
	require.Equal(t, Vector{1, 1}, *run.Rows[MaxRun-1])
}
