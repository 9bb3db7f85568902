//go:build !amd64 || purego

package delta

import "github.com/oyako-net/oyako/internal/bitio"

// Without kernels, every record is left to plain Go.

type (
	kernels struct{}
	scratch struct{}
)

func encodeFast(_ *bitio.Writer, _ *Run, _, from int) (next int) { return from }
func readFast(_ *bitio.Reader, _ *Run, _, from int) (next int)   { return from }
func reconstructFast(*Run, int) (done bool)                      { return false }
