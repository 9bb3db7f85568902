//go:build !amd64 || purego

package delta

import "github.com/oyako-net/oyako/internal/codec/bitio"

// Without kernels, every record is left to plain Go.

type kernels struct{}

func encodeFast(_ *bitio.Writer, _ *batch, _, from int) (next int) { return from }
func readFast(_ *bitio.Reader, _ *batch, _, from int) (next int)   { return from }
func reconstructFast(*batch, int) (done bool)                      { return false }

func findIdleFast(run *Run, groups int) uint64 { return findIdle(run, groups) }
