package feel

import (
	"time"

	"github.com/oyako-net/oyako/components"
)

const (
	outage = 1500 * time.Millisecond
	// betweenOutages is the time in which a recovery is looked for, and so the most that can be measured.
	betweenOutages = 20 * time.Second
	// recoveredWithin is by how many ms the display delay may exceed its former mean and count as recovered.
	recoveredWithin = 100
	walkers         = 8
)

// recovery cuts a player off again and again while it watches others walk. It returns the longest time, in ms, from the
// end of an outage until the display delay of every walker is back near what it was, and stays there for a second.
func (t trial) recovery() (worst float64) {
	r := newPlayerGame()
	r.AddSystem(r.move)
	m := t.match(r.Game, network)
	watcher := t.join(m, r, components.Vec3{})
	var others []*player
	for range walkers {
		p := t.join(m, r, components.Vec3{})
		r.keys.Get(p.me).Move.X = 1
		others = append(others, p)
	}
	m.Run(warmUp)

	delay := func() (ms float64) {
		for _, p := range others {
			truth, _ := m.Server.Entry(p.id)
			shown, _ := watcher.Entry(p.id)
			behind := float64(r.body.Get(truth).Pos.X-r.body.Get(shown).Pos.X) / speed
			ms = max(ms, 1000*(behind+sinceTick(m)))
		}
		return ms
	}
	var sum, frames float64
	watcher.Draw = func() {
		sum += delay()
		frames++
	}
	m.Run(warmUp)
	limit := sum/frames + recoveredWithin

	for range t.length / betweenOutages {
		watcher.Conn.Outage(outage)
		end := m.Elapsed() + outage
		lastLate := end
		watcher.Draw = func() {
			if delay() > limit && m.Elapsed()-lastLate < time.Second {
				lastLate = max(m.Elapsed(), end)
			}
		}
		m.Run(betweenOutages + time.Duration(watcher.random.Int64N(int64(time.Second/10))))
		worst = max(worst, 1000*(lastLate-end).Seconds())
	}
	return worst
}
