package soak

import (
	"fmt"
	"runtime"
	"slices"
)

const (
	heapSamples = 24
	// maxGrowthKB leaves room for buffers that meet a worse burst late in a run.
	maxGrowthKB = 128
)

// Heap is the live heap of the server and its clients together.
type Heap struct {
	// KB holds samples, spread evenly over the run.
	KB []int `json:"kb"`
	// GrowthKB is by how much the lowest in their last quarter is above the highest in their second, or 0.
	GrowthKB int `json:"growth_kb"`
}

func (h *Heap) sample() {
	runtime.GC()
	runtime.GC() // the first only sets aside what pools hold
	var m runtime.MemStats
	runtime.ReadMemStats(&m)
	h.KB = append(h.KB, int(m.HeapAlloc/1000))
}

// judge returns an error if the heap has grown. The first quarter is for buffers to find their size.
func (h *Heap) judge() error {
	quarter := len(h.KB) / 4
	if quarter == 0 {
		return fmt.Errorf("the heap was sampled %d times, which is too few to judge it; run for longer", len(h.KB))
	}
	if h.GrowthKB = max(slices.Min(h.KB[len(h.KB)-quarter:])-slices.Max(h.KB[quarter:2*quarter]), 0); h.GrowthKB > maxGrowthKB {
		return fmt.Errorf("the heap has grown by %d kB, and may by %d; its samples are %v", h.GrowthKB, maxGrowthKB, h.KB)
	}
	return nil
}
