package websocket

import "time"

// keepAliveInterval is the unit in which silence is counted. Counting intervals instead of reading
// the clock keeps the time that this side spent suspended or throttled from timing out the other.
const keepAliveInterval = time.Second

// everyInterval calls task until stop closes. Each task needs a goroutine of its
// own, since a full socket blocks those that write.
func everyInterval(stop <-chan struct{}, task func()) {
	ticker := time.NewTicker(keepAliveInterval)
	defer ticker.Stop()
	for {
		select {
		case <-stop:
			return
		case <-ticker.C:
			task()
		}
	}
}

func (c *blockingConn) countSilence() {
	c.silentIntervals.Add(1)
	if c.timedOut() {
		c.Abort()
	}
}

func (c *blockingConn) timedOut() bool {
	return time.Duration(c.silentIntervals.Load())*keepAliveInterval > c.timeout
}

// pingIfSilent keeps a hidden tab connected: a browser answers pings even while the page's scripts are suspended.
func (c *blockingConn) pingIfSilent() {
	if c.silentIntervals.Load() > 1 { // a busy connection alternates between 0 and 1
		c.ping()
	}
}

// keepAliveIfIdle sends an empty text message, since a page cannot see pings, and a native side may skip a pong.
func (c *blockingConn) keepAliveIfIdle() {
	if !c.wrote.Swap(false) {
		c.socket.write(true, nil)
	}
}
