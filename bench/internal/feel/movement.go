package feel

import (
	"math"
	"time"

	"github.com/oyako-net/oyako/components"
	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication/netsim"
	"github.com/oyako-net/oyako/systems"
)

// inputDelay returns the most whole ticks from a frame that holds a key down to one that shows the player moving.
func (t trial) inputDelay() (worst float64) {
	r := newRules()
	r.AddSystem(r.move)
	m := t.match(r.Game, network)
	p := t.join(m, r, components.Vec3{})
	m.Run(warmUp)
	for end, way := m.Elapsed()+t.length/2, float32(1); m.Elapsed() < end; way = -way {
		var pressedAt time.Duration
		from := r.body.Get(p.me).Pos.X
		p.Input = func() { pressedAt, r.keys.Get(p.me).Move.X, p.Input = m.Elapsed(), way, nil }
		m.Until(func() bool { return pressedAt > 0 && (r.body.Get(p.me).Pos.X-from)*way > 0 })
		worst = max(worst, math.Floor((m.Elapsed()-pressedAt).Seconds()*tickRate))
		r.keys.Get(p.me).Move.X = 0
		m.Run(1500*time.Millisecond + time.Duration(p.random.Int64N(int64(time.Second/10))))
	}
	return worst
}

// corrections counts them in a player's first 10,000 ticks, with jitter but without loss.
func (t trial) corrections() float64 {
	r, lossless := newRules(), network
	r.AddSystem(r.move)
	lossless.Loss = 0
	m := t.match(r.Game, lossless)
	p := t.join(m, r, components.Vec3{})
	p.Input = func() { p.roam(r.keys.Get(p.me)) }
	m.Run(10_000 * time.Second / tickRate)
	return float64(p.Stats().Corrections)
}

// stroll is how a player who walks straight looks, on its own screen and on another's.
type stroll struct {
	backward, worstStep float64
	late                float64
	// Means, beyond the one-way latency: in ms behind the server, and in ticks ahead of it.
	delay, lead float64
}

func (t trial) walk(shown ...ecs.Option) (s stroll) {
	r := newRules(shown...)
	r.AddSystem(r.move)
	m := t.match(r.Game, network)
	watcher, walker := t.join(m, r, components.Vec3{}), t.join(m, r, components.Vec3{})
	r.keys.Get(walker.me).Move.X = 1
	m.Run(warmUp)

	truth, _ := m.Server.Entry(walker.id)
	frames, oneWay := 0.0, network.RTT.Seconds()/2
	for _, p := range []*player{watcher, walker} {
		e, _ := p.Entry(walker.id)
		last := r.body.Get(e).Pos.X
		p.Draw = func() {
			x := r.body.Get(e).Pos.X
			if s.worstStep = max(s.worstStep, float64(x-last)*frameRate/speed); x < last {
				s.backward++
			}
			if last = x; p == watcher {
				frames++
				s.delay += float64(r.body.Get(truth).Pos.X-x)/speed + sinceTick(m) - oneWay
				s.lead += float64(walker.Tick()-m.Server.Tick()) - oneWay*tickRate
			}
		}
	}
	m.Run(t.length)
	stats := walker.peer.Stats()
	s.delay, s.lead, s.late = 1000*s.delay/frames, s.lead/frames, float64(stats.LateInputs)/float64(stats.Inputs)
	return s
}

// sinceTick returns the seconds since the server's last tick. Its first is at the start of the match.
func sinceTick(m *netsim.Match) float64 {
	return m.Elapsed().Seconds() - float64(m.Server.Tick()-1)/tickRate
}

// backwardWhenGuessed is walk's count for a client that has no buffer, and runs the newest value on
// for a snapshot's time instead. (One that shows the newest value as it is stutters, but cannot step back.)
func (t trial) backwardWhenGuessed() float64 {
	return t.walk(systems.Extrapolate("Pos", "Vel", time.Second/sendRate)).backward
}
