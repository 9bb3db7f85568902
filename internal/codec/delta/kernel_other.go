//go:build !amd64 || purego

package delta

import "github.com/oyako-net/oyako/internal/codec/bitio"

// Without kernels, every record is left to plain Go.

// kernelModel stands in for the tables that the assembly would need of a model.
type kernelModel struct{}

func encodeFast(_ *bitio.Writer, _ *runCoder, _, from int) (next int) { return from }
func readFast(_ *bitio.Reader, _ *runCoder, _, from int) (next int)   { return from }
func reconstructFast(*runCoder, int) (done bool)                      { return false }

func findIdleFast(run *Run, vectors int) uint64 { return findIdle(run, vectors) }
