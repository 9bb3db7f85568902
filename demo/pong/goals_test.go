package pong

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/components"
	"github.com/oyako-net/oyako/demo/internal/kit"
	"github.com/oyako-net/oyako/replication/netsim"
)

// snapshotCosts sets the ball and the far paddle on a course. It returns what each snapshot for the left
// player then costs, in bytes, beyond one of a court on which nothing moves.
func snapshotCosts(t *testing.T, b Ball, farMove float32, d time.Duration) (costs []int64) {
	m := newMatch(t, slow, 1, 2)
	peer, _ := m.Server.Peer(m.Players[0].ID())
	snapshot := func() int64 {
		before := peer.Stats()
		m.Until(func() bool { return peer.Stats().Sent.Datagrams > before.Sent.Datagrams })
		after := peer.Stats()
		return after.Sent.Payload - after.HeaderBytes - (before.Sent.Payload - before.HeaderBytes)
	}
	*ballIn(m.Server.World()) = Ball{Vel: kit.V(1, 0), Wait: 255}
	hold(m.Players[1], -1)
	m.Run(2 * time.Second)
	empty := snapshot()

	*ballIn(m.Server.World()) = b
	hold(m.Players[1], farMove)
	m.Run(time.Second / 2)
	for end := m.Elapsed() + d; m.Elapsed() < end; {
		costs = append(costs, snapshot()-empty)
	}
	require.Equal(t, farMove*paddleSpeed, paddle.Get(paddlesBySide(m.Players[0].World())[1]).Vel)
	require.Greater(t, ballIn(m.Players[0].World()).Pos.X, float32(10))
	require.LessOrEqual(t, empty, int64(4), "bytes of an empty snapshot")
	return costs
}

func TestASteadyCourseCostsOnlyItsRefreshes(t *testing.T) {
	const seconds = 6
	// A refresh comes every three seconds, and is in each snapshot until its acknowledgement is back.
	const refreshes, repeats = 2 * seconds / 3, 7
	var bytes, busy int64
	costs := snapshotCosts(t, Ball{Pos: kit.V(-13, -5), Vel: kit.V(4, 1.5)}, 1.0/8, seconds*time.Second)
	for _, cost := range costs {
		bytes += cost
		busy += min(cost, 1)
	}
	t.Logf("%d of %d snapshots held anything: %d bytes a second", busy, len(costs), bytes/seconds)
	assert.Positive(t, busy)
	assert.LessOrEqual(t, busy, int64(refreshes*repeats))
}

func TestAWallCostsNothing(t *testing.T) {
	costs := snapshotCosts(t, Ball{Pos: kit.V(-13, -8), Vel: kit.V(11, 25)}, 1.0/8, 1600*time.Millisecond)
	assert.Zero(t, slices.Max(costs))
}

// Against a far paddle that never moves nothing can be mispredicted but a wall or one's own paddle.
func TestNoCorrectionAtAWallOrAtOnesOwnPaddle(t *testing.T) {
	var walls, returns int
	var corrections int64
	for seed := range uint64(4) {
		m := newMatch(t, slow, seed, 2)
		me, b := m.Players[0], ballIn(m.Server.World())
		me.Input = newBot(me.Client, seed)
		for range 4 {
			m.Until(func() bool { return b.Wait > 0 && b.Wait < beforeServe/2 })
			before, last := me.Stats().Corrections, *b
			m.Until(func() bool {
				if b.Vel.X > 0 && last.Vel.X < 0 {
					returns++
				} else if b.Vel.X*last.Vel.X > 0 && b.Vel.Y*last.Vel.Y < 0 {
					walls++
				}
				last = *b
				return b.inGoal()
			})
			m.Run(time.Second / 2)
			corrections += me.Stats().Corrections - before
		}
	}
	t.Logf("%d corrections in %d bounces off walls and %d off the player's paddle", corrections, walls, returns)
	assert.Zero(t, corrections)
	assert.Greater(t, walls, 10)
	assert.Greater(t, returns, 5)
}

// ballObserver records how the ball moves on a player's screen.
type ballObserver struct {
	step  float32 // the longest in a frame, as a multiple of the normal one
	depth float32 // the greatest distance from the centre line
}

func (s *ballObserver) watch(p *netsim.Player) {
	last := *ballIn(p.World())
	p.Draw = func() {
		b := *ballIn(p.World())
		if inPlay := b.Wait == 0 && b.Vel != (vec{}) && last.Vel != (vec{}); inPlay {
			s.step = max(s.step, b.Pos.Sub(last.Pos).Len()/b.Vel.Len()*float32(p.FrameRate))
		}
		s.depth = max(s.depth, abs(b.Pos.Y))
		last = b
	}
}

// The far player lunges at the ball, or dodges it, too late for the near one to know.
func TestNoFrameMovesTheBallMoreThanTwiceItsStep(t *testing.T) {
	var seen ballObserver
	surprises := map[bool]int{} // by whether the ball came back
	random := rand.New(rand.NewPCG(1, 0))
	between := func(low, high float32) float32 { return low + (high-low)*random.Float32() }
	for seed := range uint64(150) {
		m := newMatch(t, slow, seed, 2)
		near, rival, truth := m.Players[0], m.Players[1], ballIn(m.Server.World())
		near.FrameRate = []int{60, 144}[seed%2]

		// The ball waits for half a second, and then takes a quarter of one to reach the height y.
		y, vel := between(-4.5, 4.5), components.Heading(between(-0.6, 0.6)).Scale(between(serveSpeed, topSpeed))
		*truth = Ball{Pos: kit.V(paddleFaceX, y).Sub(vel.Scale(0.25)), Vel: vel, Wait: tickRate / 2}
		moveAt := m.Server.Tick() + tickRate*3/4 - int64(between(2, 14))
		m.Until(func() bool { return rival.Tick() >= moveAt })
		seen.watch(near)
		hold(rival, sign(between(-1, 1)))
		m.Until(func() bool { return truth.inGoal() || truth.Vel.X < 0 })
		if returned, foreseen := !truth.inGoal(), abs(y) <= paddleHalfLength+ballRadius; returned != foreseen {
			surprises[returned]++
		}
		m.Run(time.Second / 2)
	}
	t.Logf("the longest step is %.2f times the normal one, with %d unforeseen saves and %d unforeseen misses", seen.step, surprises[true], surprises[false])
	assert.LessOrEqual(t, seen.step, float32(2))
	assert.Greater(t, min(surprises[true], surprises[false]), 10)
	assert.LessOrEqual(t, seen.depth, float32(wallY))
}

func TestPlayersAndOnlookersSeeASmoothBallThroughWholeMatches(t *testing.T) {
	if testing.Short() {
		t.Skip("plays for minutes")
	}
	var seen ballObserver
	m := newMatch(t, slow, 1, 3)
	addBots(m, 1)
	for _, p := range m.Players {
		seen.watch(p)
	}
	m.Run(3 * time.Minute)
	t.Logf("the longest step is %.2f times the normal one", seen.step)
	assert.Greater(t, seen.step, float32(0.9))
	assert.LessOrEqual(t, seen.step, float32(2))
	assert.LessOrEqual(t, seen.depth, float32(wallY))
	assert.Greater(t, guest.Get(waitingGuests(m.Server.World())[0]).Ticket, int64(10*tickRate), "a loser has gone to the queue")
}
