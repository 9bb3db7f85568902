package pong

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/demo/internal/kit"
	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication/netsim"
)

var slow = netsim.Conditions{RTT: 150 * time.Millisecond}

// newMatch starts a match that some players join, in order. The first has the left paddle.
func newMatch(t *testing.T, c netsim.Conditions, seed uint64, players int) *netsim.Match {
	m := netsim.NewMatch(t, game, &netsim.Options{Conditions: c, Seed: seed})
	setUpServer(m.Server)
	for range players {
		p := m.Join(nil)
		m.Until(func() bool { _, ok := p.Mine(guest); return ok })
	}
	return m
}

func addBots(m *netsim.Match, seed uint64) {
	for i, p := range m.Players {
		p.Input = newBot(p.Client, seed<<8+uint64(i))
	}
}

func hold(p *netsim.Player, move float32) {
	p.Input = func() {
		if me, ok := p.Mine(keys); ok {
			keys.Get(me).Move = move
		}
	}
}

func ballIn(w donburi.World) *Ball {
	for e := range ecs.All(w, ball) {
		return ball.Get(e)
	}
	return &Ball{}
}

func owners(m *netsim.Match) (ids [2]ecs.PeerID) {
	for side, e := range paddlesBySide(m.Server.World()) {
		if e != nil {
			ids[side] = ecs.Owner(e)
		}
	}
	return ids
}

func TestAWallSpeedsUpOnlyABallThatIsTooSlowAcross(t *testing.T) {
	for before, after := range map[float32]float32{-3: -minSpeedX, 3: minSpeedX, 20: 20} {
		b := Ball{Pos: kit.V(0, wallY), Vel: kit.V(before, 6)}
		moveBall(&b, 0.5)
		assert.Equal(t, Ball{Pos: kit.V(before/2, wallY-3), Vel: kit.V(after, -6)}, b)
	}
}

func TestAReboundDependsOnWhereThePaddleIsHit(t *testing.T) {
	for y, angle := range map[float32]float32{0: 0, 1.1: maxBounceAngle / 2, -1.1: -maxBounceAngle / 2} {
		m := newMatch(t, netsim.Conditions{}, 1, 2)
		b := ballIn(m.Server.World())
		*b = Ball{Pos: kit.V(-10, y), Vel: kit.V(-serveSpeed, 0)}
		m.Until(func() bool { return b.Vel.X > 0 })
		assert.InDelta(t, angle, b.Vel.Angle(), 1e-4)
		assert.InDelta(t, serveSpeed*bounceSpeedup, b.Vel.Len(), 1e-4)
	}
}

func TestTheWinnerStaysOnAndTheLoserQueues(t *testing.T) {
	m := newMatch(t, slow, 1, 4)
	a, b, c, d := m.Players[0], m.Players[1], m.Players[2], m.Players[3]
	require.Equal(t, [2]ecs.PeerID{a.ID(), b.ID()}, owners(m))

	a.Input = newBot(a.Client, 1)
	m.Until(func() bool { return score.Get(d.World()).decided() })
	assert.EqualValues(t, winningPoints, score.Get(d.World()).Points[0])
	m.Run(4 * time.Second)
	assert.Equal(t, [2]ecs.PeerID{a.ID(), c.ID()}, owners(m))
	assert.Zero(t, score.Get(d.World()).Points)

	a.Leave()
	m.Run(time.Second)
	assert.Equal(t, [2]ecs.PeerID{d.ID(), c.ID()}, owners(m))
	m.Converge()
}

func TestBotsConvergeOnABadNetwork(t *testing.T) {
	for _, players := range []int{1, 2, 5} {
		t.Run(fmt.Sprint(players, " players"), func(t *testing.T) {
			m := newMatch(t, netsim.Conditions{RTT: 200 * time.Millisecond, Jitter: 40 * time.Millisecond, Loss: 0.1}, 3, players)
			addBots(m, 3)
			m.Run(30 * time.Second)
			m.Converge()
			assert.Empty(t, m.Server.Faults())
		})
	}
}
