package netsim

import (
	"fmt"
	"time"
)

// Conditions describe a network's faults, which strike each direction on its
// own. The zero value is a perfect network that delivers at once.
type Conditions struct {
	// RTT is the round trip, up to an hour: a datagram takes half of it.
	RTT time.Duration
	// Asymmetry, from -1 to 1, divides RTT unevenly. At 0.5 the way to the server
	// takes three quarters of it, and at -1 the way to the client takes all.
	Asymmetry float64
	// Jitter, up to an hour, is the most by which a datagram is early or late. It
	// is uniform, never makes a delay negative, and can reorder datagrams.
	Jitter time.Duration
	// Loss is the share of datagrams lost, from 0 to 1.
	Loss float64
	// Burst is the mean length of a run of losses, in datagrams; with 0 or 1,
	// losses are independent. The share lost stays Loss, so runs are longer than
	// Burst where Loss is above Burst/(Burst+1).
	Burst float64
	// Duplicate is the share of datagrams that arrive twice, from 0 to 1.
	Duplicate float64
	// Reorder is the share of datagrams held back by 20 to 60 ms more, from 0 to 1.
	Reorder float64
	// Bandwidth is in bytes a second, overhead included, or 0 for no cap.
	// Datagrams queue for it.
	Bandwidth int
	// Queue, up to an hour, is the depth of that queue: a datagram that would
	// wait for longer is dropped. The default is 250 ms.
	Queue time.Duration
}

// HomeWiFi returns the conditions of a good line behind a busy wireless router, whose queue is deep.
func HomeWiFi() Conditions {
	return Conditions{
		RTT: 40 * time.Millisecond, Jitter: 10 * time.Millisecond, Loss: 0.01, Burst: 3,
		Bandwidth: 1_000_000, Queue: time.Second,
	}
}

// Train returns the conditions of a mobile connection in motion: thin, uneven, and losing runs of datagrams.
func Train() Conditions {
	return Conditions{
		RTT: 160 * time.Millisecond, Asymmetry: 0.25, Jitter: 50 * time.Millisecond, Loss: 0.05, Burst: 6, Reorder: 0.01,
		Bandwidth: 64_000, Queue: 2 * time.Second,
	}
}

// Satellite returns the conditions of a link through a geostationary satellite.
func Satellite() Conditions {
	return Conditions{
		RTT: 620 * time.Millisecond, Jitter: 20 * time.Millisecond, Loss: 0.01,
		Bandwidth: 250_000, Queue: time.Second,
	}
}

const (
	maxDelay = time.Hour
	maxBurst = 1e6
)

// Check names the first field that is out of range.
func (c Conditions) Check() error {
	const (
		delay = "a duration from 0 to 1h"
		share = "a share from 0 to 1, such as 0.05 for 5%"
	)
	switch {
	case c.RTT < 0 || c.RTT > maxDelay:
		return outOfRange("RTT", c.RTT, delay)
	case !within(c.Asymmetry, -1, 1):
		return outOfRange("Asymmetry", c.Asymmetry, "from -1 to 1, or 0 for the same delay each way")
	case c.Jitter < 0 || c.Jitter > maxDelay:
		return outOfRange("Jitter", c.Jitter, delay)
	case !within(c.Loss, 0, 1):
		return outOfRange("Loss", c.Loss, share)
	case c.Burst != 0 && !within(c.Burst, 1, maxBurst):
		return outOfRange("Burst", c.Burst, "from 1 to a million datagrams, or 0 for independent losses")
	case !within(c.Duplicate, 0, 1):
		return outOfRange("Duplicate", c.Duplicate, share)
	case !within(c.Reorder, 0, 1):
		return outOfRange("Reorder", c.Reorder, share)
	case c.Bandwidth < 0:
		return outOfRange("Bandwidth", c.Bandwidth, "bytes a second, or 0 for no cap")
	case c.Queue < 0 || c.Queue > maxDelay:
		return outOfRange("Queue", c.Queue, delay)
	}
	return nil
}

func (c Conditions) mustCheck() {
	if err := c.Check(); err != nil {
		panic(err)
	}
}

// within is false for NaN.
func within(v, lo, hi float64) bool { return v >= lo && v <= hi }

func outOfRange(field string, value any, want string) error {
	return fmt.Errorf("netsim: %s is %v; give %s", field, value, want)
}
