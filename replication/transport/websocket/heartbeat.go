package websocket

import "time"

// beat is the unit in which silence is counted. Counting beats, and reading no
// clock, keeps the time that this side spent suspended or throttled from being
// held against the other.
const beat = time.Second

// everyBeat calls a task until stop closes. Each task needs a goroutine of its
// own, since a full socket blocks those that write.
func everyBeat(stop <-chan struct{}, task func()) {
	ticker := time.NewTicker(beat)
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

func (w *wire) countSilence() {
	w.silence.Add(1)
	if w.timedOut() {
		w.Abort()
	}
}

func (w *wire) timedOut() bool {
	return time.Duration(w.silence.Load())*beat > w.timeout
}

// pingIfSilent keeps a hidden tab connected: a browser answers pings while the page's scripts rest.
func (w *wire) pingIfSilent() {
	if w.silence.Load() > 1 { // a busy wire swings between 0 and 1
		w.ping()
	}
}

// speakIfQuiet shows that this side lives, since a page cannot see pings, and a native side may skip a pong.
func (w *wire) speakIfQuiet() {
	if !w.spoke.Swap(false) {
		w.socket.write(true, nil)
	}
}
