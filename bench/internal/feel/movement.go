package feel

import (
	"math"
	"time"

	"github.com/oyako-net/oyako/components"
	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication/netsim"
	"github.com/oyako-net/oyako/systems"
)

// inputDelay returns the longest time, in whole ticks, from a key press to the first frame that shows the player moving.
func (t trial) inputDelay() (worst float64) {
	r := newPlayerGame()
	r.AddSystem(r.move)
	m := t.match(r.Game, network)
	p := t.join(m, r, components.Vec3{})
	m.Run(warmUp)
	for end, direction := m.Elapsed()+t.length/2, float32(1); m.Elapsed() < end; direction = -direction {
		var pressedAt time.Duration
		from := r.body.Get(p.me).Pos.X
		p.Input = func() {
			pressedAt = m.Elapsed()
			r.keys.Get(p.me).Move.X = direction
			p.Input = nil
		}
		m.Until(func() bool { return pressedAt > 0 && (r.body.Get(p.me).Pos.X-from)*direction > 0 })
		worst = max(worst, math.Floor((m.Elapsed()-pressedAt).Seconds()*tickRate))
		r.keys.Get(p.me).Move.X = 0
		m.Run(1500*time.Millisecond + time.Duration(p.random.Int64N(int64(time.Second/10))))
	}
	return worst
}

// corrections counts the mispredictions in a player's first 10,000 ticks, with jitter but without loss.
func (t trial) corrections() float64 {
	r, lossless := newPlayerGame(), network
	r.AddSystem(r.move)
	lossless.Loss = 0
	m := t.match(r.Game, lossless)
	p := t.join(m, r, components.Vec3{})
	p.Input = func() { p.roam(r.keys.Get(p.me)) }
	m.Run(10_000 * time.Second / tickRate)
	return float64(p.Stats().Corrections)
}

// walkResult is how a player who walks straight looks, on its own screen and on another's.
type walkResult struct {
	backward  float64 // frames in which it moved backwards
	worstStep float64 // the longest move in one frame, as a multiple of the true one
	late      float64 // share of inputs that missed their tick
	delay     float64 // mean ms by which the watcher shows it behind the server, beyond the one-way latency
	lead      float64 // mean ticks by which the walker runs ahead of the server, beyond the one-way latency
}

func (t trial) walk(shown ...ecs.Option) (s walkResult) {
	r := newPlayerGame(shown...)
	r.AddSystem(r.move)
	m := t.match(r.Game, network)
	watcher := t.join(m, r, components.Vec3{})
	walker := t.join(m, r, components.Vec3{})
	r.keys.Get(walker.me).Move.X = 1
	m.Run(warmUp)

	truth, _ := m.Server.Entry(walker.id)
	frames, oneWay := 0.0, network.RTT.Seconds()/2
	for _, p := range []*player{watcher, walker} {
		e, _ := p.Entry(walker.id)
		last := r.body.Get(e).Pos.X
		p.Draw = func() {
			x := r.body.Get(e).Pos.X
			s.worstStep = max(s.worstStep, float64(x-last)*frameRate/speed)
			if x < last {
				s.backward++
			}
			last = x
			if p == watcher {
				frames++
				s.delay += float64(r.body.Get(truth).Pos.X-x)/speed + sinceTick(m) - oneWay
				s.lead += float64(walker.Tick()-m.Server.Tick()) - oneWay*tickRate
			}
		}
	}
	m.Run(t.length)
	stats := walker.peer.Stats()
	s.delay = 1000 * s.delay / frames
	s.lead /= frames
	s.late = float64(stats.LateInputs) / float64(stats.Inputs)
	return s
}

// sinceTick returns the seconds since the server's last tick. Its first is at the start of the match.
func sinceTick(m *netsim.Match) float64 {
	return m.Elapsed().Seconds() - float64(m.Server.Tick()-1)/tickRate
}

// backwardWhenExtrapolated counts backward frames for a client that has no interpolation buffer, and extrapolates the newest
// value for one snapshot interval instead. (Showing the newest value unchanged stutters, but cannot step back.)
func (t trial) backwardWhenExtrapolated() float64 {
	return t.walk(systems.Extrapolate("Pos", "Vel", time.Second/sendRate)).backward
}
