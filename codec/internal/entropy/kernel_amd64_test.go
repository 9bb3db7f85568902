//go:build !purego

package entropy

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/internal/bitio"
	"github.com/oyako-net/oyako/internal/delta"
)

// Were the kernels to leave every record to plain Go, every other test would still pass.
func TestKernelsTakeOrdinaryRecords(t *testing.T) {
	if !useKernels {
		t.Skip("this processor has no AVX2")
	}
	f := delta.NewFormat(0, []delta.Lane{{Bits: 16}, {Bits: 16}}, nil)
	d := &draft{make([]predictor, 2), []lengths{{2: 1, escape: 1}, {2: 1, escape: 1}}, []lengths{{3: 1, escape: 1}}}
	book := (*Book)(nil).with(f, 1+single, d.build())
	run := &batch{Run: &delta.Run{Count: delta.MaxRun, Age: 1}}
	for i := range delta.MaxRun {
		run.Rows[i], run.Newer[i] = &delta.Group{1, 1}, &delta.Group{}
	}
	run.prepare(book, f)

	var w bitio.Writer
	w.Reserve(delta.MaxRun * 2 * maxLaneBits)
	require.Equal(t, delta.MaxRun, encodeFast(&w, run, 1, 0))
	require.Equal(t, 3*delta.MaxRun, w.Len())
	var r bitio.Reader
	r.Reset(w.Bytes())
	require.Equal(t, delta.MaxRun, readFast(&r, run, 1, 0))
	require.True(t, reconstructFast(run, 1))
	require.Equal(t, delta.Group{1, 1}, *run.Rows[delta.MaxRun-1])
}
