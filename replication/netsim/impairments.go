package netsim

import (
	"cmp"
	"math/rand/v2"
	"time"
)

const (
	minHoldBack  = 20 * time.Millisecond
	maxHoldBack  = 60 * time.Millisecond
	defaultQueue = 250 * time.Millisecond
)

// impairments applies Conditions to the datagrams that go one way: it decides which are lost, and how long each takes.
type impairments struct {
	Conditions
	toServer  bool
	random    *rand.Rand
	losing    bool          // the last datagram was lost
	busyUntil time.Duration // when the bandwidth queue will be empty
}

// depart returns when size bytes will have left the bandwidth queue, or false if it is full.
func (im *impairments) depart(now time.Duration, size int) (time.Duration, bool) {
	if im.Bandwidth == 0 {
		return now, true
	}
	start := max(now, im.busyUntil)
	if start-now > cmp.Or(im.Queue, defaultQueue) {
		return 0, false
	}
	im.busyUntil = start + time.Duration(size)*time.Second/time.Duration(im.Bandwidth)
	return im.busyUntil, true
}

// lose reports whether the next datagram is lost. Bursts come from a two-state (Gilbert) chain, which enters
// its losing state with probability leave*odds, and so spends the share Loss of its steps there.
func (im *impairments) lose() bool {
	if im.Burst <= 1 || im.Loss == 0 || im.Loss == 1 {
		im.losing = im.chance(im.Loss)
		return im.losing
	}
	odds := im.Loss / (1 - im.Loss)
	leave := min(1/im.Burst, 1/odds)
	if im.losing {
		im.losing = !im.chance(leave)
	} else {
		im.losing = im.chance(leave * odds)
	}
	return im.losing
}

// meanDelay returns this direction's part of the round trip.
func (im *impairments) meanDelay() time.Duration {
	shift := time.Duration(im.Asymmetry * float64(im.RTT/2))
	if im.toServer {
		return im.RTT/2 + shift
	}
	return im.RTT/2 - shift
}

func (im *impairments) delay() time.Duration {
	d := im.meanDelay()
	if im.Jitter > 0 {
		d = max(0, d+im.between(-im.Jitter, im.Jitter))
	}
	if im.chance(im.Reorder) {
		d += im.between(minHoldBack, maxHoldBack)
	}
	return d
}

func (im *impairments) chance(p float64) bool { return p > 0 && im.random.Float64() < p }

func (im *impairments) between(lo, hi time.Duration) time.Duration {
	return lo + time.Duration(im.random.Int64N(int64(hi-lo)+1))
}
