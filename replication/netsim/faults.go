package netsim

import (
	"math/rand/v2"
	"time"
)

const (
	minHoldBack  = 20 * time.Millisecond
	maxHoldBack  = 60 * time.Millisecond
	maxQueueWait = 250 * time.Millisecond
)

// faults decides the fate of the datagrams that go one way.
type faults struct {
	Conditions
	random    *rand.Rand
	losing    bool          // the last datagram was lost
	busyUntil time.Duration // when the bandwidth queue will be empty
}

// newFaults takes a random stream of its own from seeds.
func newFaults(seeds *rand.PCG, c Conditions) faults {
	return faults{Conditions: c, random: rand.New(rand.NewPCG(seeds.Uint64(), seeds.Uint64()))}
}

// depart returns when size bytes will have left the bandwidth queue, or false if it is full.
func (f *faults) depart(now time.Duration, size int) (time.Duration, bool) {
	if f.Bandwidth == 0 {
		return now, true
	}
	start := max(now, f.busyUntil)
	if start-now > maxQueueWait {
		return 0, false
	}
	f.busyUntil = start + time.Duration(size)*time.Second/time.Duration(f.Bandwidth)
	return f.busyUntil, true
}

// lose steps a two-state (Gilbert) chain, which spends enter/(enter+leave) of its steps losing.
func (f *faults) lose() bool {
	if f.Burst <= 1 || f.Loss == 0 || f.Loss == 1 {
		f.losing = f.chance(f.Loss)
		return f.losing
	}
	odds := f.Loss / (1 - f.Loss)
	leave := min(1/f.Burst, 1/odds)
	if f.losing {
		f.losing = !f.chance(leave)
	} else {
		f.losing = f.chance(leave * odds)
	}
	return f.losing
}

func (f *faults) delay() time.Duration {
	d := f.RTT / 2
	if f.Jitter > 0 {
		d = max(0, d+f.between(-f.Jitter, f.Jitter))
	}
	if f.chance(f.Reorder) {
		d += f.between(minHoldBack, maxHoldBack)
	}
	return d
}

func (f *faults) chance(p float64) bool { return p > 0 && f.random.Float64() < p }

func (f *faults) between(lo, hi time.Duration) time.Duration {
	return lo + time.Duration(f.random.Int64N(int64(hi-lo)+1))
}
