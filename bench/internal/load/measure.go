package load

import (
	"fmt"
	"math"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"
)

// quantile returns, in milliseconds, the least of the times that a share of them does not exceed.
func quantile(times []time.Duration, share float64) float64 {
	slices.Sort(times)
	return times[int(math.Ceil(share*float64(len(times))))-1].Seconds() * 1000
}

func memStats() (m runtime.MemStats) {
	runtime.ReadMemStats(&m)
	return m
}

// mallocs counts the whole process's allocations so far.
func mallocs() uint64 { return memStats().Mallocs }

// peakMemory is the largest that the resident set has been, in bytes. Outside Linux it is all that Go has taken from the system.
func peakMemory() float64 {
	status, _ := os.ReadFile("/proc/self/status")
	_, line, _ := strings.Cut(string(status), "VmHWM:")
	var kib float64
	if _, err := fmt.Sscan(line, &kib); err != nil {
		return float64(memStats().Sys)
	}
	return kib * 1024
}
