//go:build !amd64 || purego

package delta

import "github.com/oyako-net/oyako/internal/codec/bitio"

// Without kernels, every record is left to plain Go.

// kernelModel stands in for the tables that the assembly would need of a model.
type kernelModel struct{}

func encodeFast(*bitio.Writer, *runCoder) (byKernels int, done bool) { return 0, false }
func decodeFast(*bitio.Reader, *runCoder) (byKernels int, done bool) { return 0, false }

func findIdleFast(run *Run, vectors int) uint64 { return findIdle(run, vectors) }
