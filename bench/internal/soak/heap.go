package soak

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"path"
	"runtime"
	"slices"
	"strings"
)

const (
	heapSamples = 24
	// profileRate is the mean number of bytes between the allocations that the runtime records. Recording all takes ten times as
	// long.
	profileRate = 2048
	// Memory may grow by slackKB plus 1/slackDivisor of its size, for buffers that meet a worse burst late in a run.
	slackKB, slackDivisor = 24, 4
)

// Heap is the live heap of the server and its clients together. The whole swings by megabytes as
// code tables are learnt and forgotten, so what each line of code has allocated is judged apart too.
type Heap struct {
	// KB holds samples, spread evenly over the run.
	KB       []int `json:"kb"`
	GrowthKB int   `json:"growth_kb"`
	// Line is the line of code whose live allocations have grown the most, if any have.
	Line         string `json:"line"`
	LineGrowthKB int    `json:"line_growth_kb"`

	lines map[string]*[heapSamples]int // kB by line of code, sampled together with KB
}

// profile has the runtime record allocations for sample, until stop is called.
func profile() (stop func()) {
	usual := runtime.MemProfileRate
	runtime.MemProfileRate = profileRate
	return func() { runtime.MemProfileRate = usual }
}

func (h *Heap) sample() {
	for range 3 { // a sync.Pool takes two collections to empty, and the profile lags by one more
		runtime.GC()
	}
	var whole runtime.MemStats
	runtime.ReadMemStats(&whole)
	var records []runtime.MemProfileRecord
	n, complete := runtime.MemProfile(nil, false)
	for !complete {
		records = make([]runtime.MemProfileRecord, n+64)
		n, complete = runtime.MemProfile(records, false)
	}
	bytes := map[string]float64{}
	for _, r := range records[:n] {
		if line, ok := lineOf(r.Stack()); ok {
			recorded := 1 - math.Exp(-float64(r.InUseBytes())/float64(r.InUseObjects())/profileRate) // the chance that an object of this size is recorded
			bytes[line] += float64(r.InUseBytes()) / recorded
		}
	}
	if h.lines == nil {
		h.lines = map[string]*[heapSamples]int{}
	}
	for line, n := range bytes {
		if h.lines[line] == nil {
			h.lines[line] = new([heapSamples]int)
		}
		h.lines[line][len(h.KB)] = int(n / 1000)
	}
	h.KB = append(h.KB, int(whole.HeapAlloc/1000))
}

// lineOf names the innermost line of a stack that is outside the standard library. It reports false for Heap's own
// allocations.
func lineOf(stack []uintptr) (line string, ok bool) {
	for frames, more := runtime.CallersFrames(stack), true; more; {
		var f runtime.Frame
		f, more = frames.Next()
		if strings.Contains(f.Function, "soak.(*Heap)") {
			return "", false
		}
		if host, _, nested := strings.Cut(f.Function, "/"); line == "" && nested && strings.Contains(host, ".") {
			line = fmt.Sprintf("%s/%s:%d", path.Base(path.Dir(f.File)), path.Base(f.File), f.Line)
		}
	}
	return cmp.Or(line, "the standard library"), true
}

// growth returns by how much the lowest sample of the last sixth is above the highest of the first third, and an error if
// that is too much. The late samples are over twice as far into the run, so a leak shows even in a slice or map that grows
// by doubling.
func growth(what string, kb []int) (int, error) {
	early, late := slices.Max(kb[:len(kb)/3]), slices.Min(kb[len(kb)-len(kb)/6:])
	if allowed := slackKB + early/slackDivisor; late-early > allowed {
		return late - early, fmt.Errorf("%s has grown by %d kB, and may by %d; its samples are %v", what, late-early, allowed, kb)
	}
	return max(late-early, 0), nil
}

// checkGrowth returns an error if the heap has grown, as a whole or at one line.
func (h *Heap) checkGrowth() (err error) {
	if len(h.KB) < 6 {
		return fmt.Errorf("the heap was sampled %d times, which is too few to judge it; run for longer", len(h.KB))
	}
	h.GrowthKB, err = growth("the heap", h.KB)
	for _, line := range slices.Sorted(maps.Keys(h.lines)) {
		grown, leak := growth("the memory from "+line, h.lines[line][:len(h.KB)])
		err = errors.Join(err, leak)
		if grown > h.LineGrowthKB {
			h.Line, h.LineGrowthKB = line, grown
		}
	}
	return err
}
