package feel

import (
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/components"
	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/netsim"
)

const (
	// contactInputDelay is the input delay, in ticks, of the players who predict everyone.
	contactInputDelay = 3
	// A script aims up to aimError radians beside the ball, and a share of its turns go anywhere. Without
	// that the cars soon push the ball along in one clump, and there is nothing left to guess.
	aimError, swerveShare = 0.4, 0.25
)

var contactNetwork = netsim.Conditions{RTT: 150 * time.Millisecond, Jitter: 10 * time.Millisecond, Loss: 0.02}

// contactErrors are distances between where a player draws a disc and where the server has it, at the 99th percentile.
type contactErrors struct{ own, ball, rival float64 }

// drawnDisc is where a frame has drawn a disc, and the last tick that its client had run.
type drawnDisc struct {
	tick int64
	disc int // its position among the cars, or their number for the ball
	at   components.Vec2
}

// contacts has four scripted cars chase one ball.
func (t trial) contacts(everyone bool, delay int) contactErrors {
	g := newPitchGame(everyone)
	var discs []*donburi.Entry // on the server: the cars, and then the ball
	truth := map[int64][]components.Vec2{}
	g.AddServerSystem(func(tick *ecs.Tick) {
		for _, e := range discs {
			truth[tick.Number()] = append(truth[tick.Number()], g.disc.Get(e).Pos)
		}
	})
	m := t.match(g.Game, contactNetwork)
	for i := range cars {
		p := m.Join(&netsim.PlayerOptions{Client: &replication.ClientOptions{InputDelay: replication.InputDelay{Min: delay}}})
		m.Until(func() bool { return p.ID() != ecs.Nobody })
		discs = append(discs, m.Server.Spawn(p.Peer(), g.car))
		g.disc.Get(discs[i]).Pos = components.Heading(2 * math.Pi * float32(i) / cars).Scale(pitchRadius / 2)
	}
	discs = append(discs, m.Server.Spawn(nil, g.ball))
	m.Run(time.Second)
	for i, p := range m.Players {
		p.Input = g.chase(m, p, discs[i], discs[cars], rand.New(rand.NewPCG(t.seed, uint64(i))))
	}
	m.Run(warmUp)

	drawn := make([][]drawnDisc, cars)
	for i, p := range m.Players {
		p.Draw = func() {
			for n, e := range discs {
				shown, _ := p.Replica(e)
				drawn[i] = append(drawn[i], drawnDisc{p.Tick(), n, g.disc.Get(shown).Pos})
			}
		}
	}
	m.Run(t.length)
	for _, p := range m.Players {
		p.Draw = nil
	}
	m.Run(time.Second) // for the server to reach the last ticks that were drawn
	return compareDrawn(drawn, truth)
}

// chase returns a script that steers for the ball, as the player's screen has it, three to five times a second.
func (g pitchGame) chase(m *netsim.Match, p *netsim.Player, car, ball *donburi.Entry, random *rand.Rand) func() {
	var next time.Duration
	return func() {
		if m.Elapsed() < next {
			return
		}
		next = m.Elapsed() + time.Duration(float64(time.Second)/(3+2*random.Float64()))
		own, _ := p.Replica(car)
		target, _ := p.Replica(ball)
		angle := g.disc.Get(target).Pos.Sub(g.disc.Get(own).Pos).Angle() + aimError*(2*random.Float32()-1)
		if random.Float64() < swerveShare {
			angle = 2 * math.Pi * random.Float32()
		}
		g.steering.SetValue(own, Steering{Toward: components.Heading(angle)})
	}
}

func compareDrawn(byPlayer [][]drawnDisc, truth map[int64][]components.Vec2) contactErrors {
	var own, ball, rival []float64
	for player, drawn := range byPlayer {
		for _, d := range drawn {
			switch distance := float64(d.at.Sub(truth[d.tick][d.disc]).Len()); d.disc {
			case player:
				own = append(own, distance)
			case cars:
				ball = append(ball, distance)
			default:
				rival = append(rival, distance)
			}
		}
	}
	p99 := func(distances []float64) float64 {
		slices.Sort(distances)
		return distances[len(distances)*99/100]
	}
	return contactErrors{p99(own), p99(ball), p99(rival)}
}
