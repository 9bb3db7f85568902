package record_test

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/netsim"
	"github.com/oyako-net/oyako/replication/record"
)

type (
	Runner struct {
		X      float64 `net:"step=1/64"` // the tick
		Card   int     `net:"others"`
		Purse  int     `net:"owner"`
		Chases donburi.Entity
	}
	Brow  struct{ Text string }
	Noise struct{ Bytes []byte }
	Shout struct{ Text string }
)

var (
	chase  = ecs.NewGame("chase")
	runner = ecs.Component[Runner](chase)
	brow   = ecs.Component[Brow](chase, ecs.OthersOnly)
	noise  = ecs.Component[Noise](chase)
	shouts = ecs.Message[Shout](chase, ecs.Ordered)
)

func init() {
	chase.AddServerSystem(func(t *ecs.Tick) {
		for e := range t.Each(runner) {
			runner.Get(e).X = float64(t.Number())
		}
	})
}

// chaseMatch is a match on a bad network, with a window of 4 s.
type chaseMatch struct {
	*netsim.Match
	t       testing.TB
	window  *record.Window
	runners map[ecs.PeerID]*donburi.Entry // on the server
	replays map[*netsim.Player][]*viewer
}

func newChase(t testing.TB) *chaseMatch {
	m := &chaseMatch{t: t, runners: map[ecs.PeerID]*donburi.Entry{}, replays: map[*netsim.Player][]*viewer{}}
	m.Match = netsim.NewMatch(t, chase, &netsim.Options{Conditions: netsim.Conditions{RTT: 150 * time.Millisecond, Loss: 0.05}, Seed: 1})
	var err error
	m.window, err = record.NewWindow(m.Server, 4*time.Second)
	require.NoError(t, err)
	m.Server.OnJoin(func(p *replication.Peer) {
		e := m.Server.Spawn(p, runner, brow)
		runner.SetValue(e, Runner{Card: 7, Purse: 9})
		brow.SetValue(e, Brow{"the joker"})
		m.runners[p.ID()] = e
	})
	return m
}

func (m *chaseMatch) join() *netsim.Player {
	p := m.Join(nil)
	m.Until(func() bool { return p.ID() != ecs.Nobody })
	record.OnReplay(chase, p.Client, func(playback *record.Playback) {
		m.replays[p] = append(m.replays[p], &viewer{Playback: playback, t: m.t})
	})
	return p
}

// replayTo returns the playback that a player gets.
func (m *chaseMatch) replayTo(p *netsim.Player, opts *record.ReplayOptions) *viewer {
	m.replays[p] = nil
	require.NoError(m.t, m.window.Replay(opts, p.Peer()))
	m.Until(func() bool { return len(m.replays[p]) > 0 })
	return m.replays[p][0]
}

// ticksWith plays a replay, and returns the first and last tick at which it shows an entity, or zeros.
func (v *viewer) ticksWith(onServer *donburi.Entry) (first, last float64) {
	v.play(toTheEnd, func() {
		if e, ok := v.Client().Entry(ecs.ID(onServer)); ok {
			last = runner.Get(e).X
			if first == 0 {
				first = last
			}
		}
	})
	return first, last
}

func TestAReplayShowsTheLastSecondsSlowlyToChosenPlayers(t *testing.T) {
	m := newChase(t)
	chosen, other := m.join(), m.join()
	m.Run(10 * time.Second)
	end := float64(m.Server.Tick())
	v := m.replayTo(chosen, &record.ReplayOptions{Length: 2 * time.Second, Speed: 0.25})

	var shown []float64
	v.play(toTheEnd, func() {
		e, ok := v.Client().Entry(ecs.ID(m.runners[other.ID()]))
		require.True(t, ok)
		shown = append(shown, runner.Get(e).X)
	})
	assert.InDelta(t, end+1-120, shown[0], 1)
	assert.InDelta(t, end+1, shown[len(shown)-1], 1)
	assert.InDelta(t, 8*60, len(shown), 25)
	for i := 50; i < len(shown)-1; i++ {
		require.InDelta(t, 0.25, shown[i]-shown[i-1], 0.05)
	}
	m.Converge()
	assert.Empty(t, m.replays[other])
}

func TestAReplayShowsAnEntityOnlyWhileThePlayerSawIt(t *testing.T) {
	m := newChase(t)
	p, lurker, killer := m.join(), m.Server.Spawn(nil, runner), m.Server.Spawn(nil, runner)
	visible := false
	m.Server.SetView(func(_ *replication.Peer, e *donburi.Entry) bool { return visible && ecs.ID(e) == ecs.ID(lurker) })
	m.Run(5 * time.Second)
	visible = true
	from := float64(m.Server.Tick())
	m.Run(time.Second)
	visible = false
	m.Run(time.Second / 2)

	first, last := m.replayTo(p, nil).ticksWith(lurker)
	assert.InDelta(t, from+1, first, 2)
	assert.InDelta(t, from+60, last, 2)
	first, _ = m.replayTo(p, nil).ticksWith(killer)
	assert.Zero(t, first)
	first, last = m.replayTo(p, &record.ReplayOptions{Reveal: []ecs.NetID{ecs.ID(killer)}}).ticksWith(killer)
	assert.InDelta(t, 4*60, last-first, 2)
}

func TestAReplayFindsATargetThatComesIntoView(t *testing.T) {
	m := newChase(t)
	p, target := m.join(), m.Server.Spawn(nil, noise)
	visible := false
	m.Server.SetView(func(*replication.Peer, *donburi.Entry) bool { return visible })
	runner.Get(m.runners[p.ID()]).Chases = target.Entity()
	m.Run(time.Second)
	visible = true
	m.Run(time.Second)

	v := m.replayTo(p, nil)
	v.play(toTheEnd, nil)
	assert.Equal(t, first(t, v.Client().World(), noise).Entity(), runner.Get(first(t, v.Client().World(), runner)).Chases)
}

// The clip itself is read, since a cheating client would not stop at what a playback shows.
func TestAClipHoldsNothingThatItsPlayerWasNotSent(t *testing.T) {
	m := newChase(t)
	other, hidden := m.join(), m.Server.Spawn(nil, runner)
	m.Server.SetView(func(_ *replication.Peer, e *donburi.Entry) bool { return ecs.ID(e) != ecs.ID(hidden) })
	shout := func(to ecs.Address, text string) { require.NoError(t, shouts.Send(m.Server, to, Shout{text})) }
	shout(ecs.ToAll(), "before the join")
	m.Run(time.Second)
	joinedAt, p := m.Server.Tick(), m.join()
	m.Run(time.Second)
	own, theirs := m.runners[p.ID()], m.runners[other.ID()]
	shout(ecs.ToAll(), "to all")
	shout(ecs.ToEntity(theirs), "to a seen one")
	shout(ecs.ToAll().But(p.ID()), "behind its back")
	shout(ecs.ToEntity(theirs).But(p.ID()), "behind its back")
	shout(ecs.ToEntity(hidden), "to an unseen one")
	shout(ecs.ToPeer(other.ID()), "a whisper")
	m.Run(time.Second)

	var file []byte
	client := plan.Unwrap(p.Client)
	client.OnClip = append(client.OnClip, func(clip []byte) { file = clip[4:] })
	v := m.replayTo(p, nil)
	var bodies []string
	for f, err := range open(t, file).Frames() {
		require.NoError(t, err)
		require.Greater(t, f.Tick, joinedAt)
		require.Len(t, f.Entities, 2)
		for _, e := range f.Entities {
			if e.ID == ecs.ID(own) {
				require.Len(t, e.Values, 3, "X, Card and Chases")
				require.Zero(t, e.Values[1])
			}
		}
		for _, e := range f.Events {
			bodies = append(bodies, e.Body)
		}
	}
	require.Len(t, bodies, 2)
	assert.Contains(t, bodies[0], "to all")
	assert.Contains(t, bodies[1], "to a seen one")

	v.play(toTheEnd, nil)
	e, _ := v.Client().Entry(ecs.ID(theirs))
	assert.Equal(t, 7, runner.Get(e).Card)
	assert.Zero(t, runner.Get(e).Purse)
	assert.Equal(t, "the joker", brow.Get(e).Text)
}

func TestReplaysAndRecordingsLeaveOutPausesAndKeepTheGamesTicks(t *testing.T) {
	m := newChase(t)
	p, file := m.join(), new(bytes.Buffer)
	recorder := record.Start(m.Server, file, nil)
	m.Run(5 * time.Second)
	m.Server.Pause()
	m.Run(time.Second)
	require.NoError(t, shouts.Send(m.Server, ecs.ToAll(), Shout{"in a pause"}))
	m.Run(10 * time.Second)
	m.Server.Unpause()
	m.Run(2 * time.Second)
	m.Server.Pause()
	m.Run(time.Second)
	require.NoError(t, shouts.Send(m.Server, ecs.ToAll(), Shout{"in the last pause"}))
	replay := m.replayTo(p, nil)
	recorder.Stop()
	require.NoError(t, recorder.Wait(t.Context()))

	for v, want := range map[*viewer][]string{replay: {"in a pause"}, watch(t, chase, file.Bytes()): {"in a pause", "in the last pause"}} {
		var heard []string
		shouts.On(v.Client(), func(_ *ecs.Tick, s ecs.Received[Shout]) { heard = append(heard, s.Value.Text) })
		v.play(30, nil)
		v.play(toTheEnd, func() {
			require.InDelta(t, v.Client().ShownTick(), runner.Get(first(t, v.Client().World(), runner)).X, 2.5)
		})
		assert.InDelta(t, m.Server.Tick(), v.Tick(), 2)
		assert.Equal(t, want, heard)
	}
}

func TestAReplayWaitsForAPlayerWhoIsAwayAndOnlyTheNewestQueues(t *testing.T) {
	m := newChase(t)
	away, gone := m.join(), m.join()
	m.Run(5 * time.Second)
	away.Conn.Break()
	peers := []*replication.Peer{away.Peer(), gone.Peer()}
	gone.Leave()
	for speed := range 10 {
		require.NoError(t, m.window.Replay(&record.ReplayOptions{Speed: float64(speed + 1)}, peers...))
		m.Run(time.Second / 5)
	}
	away.Reconnect()
	m.Run(3 * time.Second)
	require.Len(t, m.replays[away], 2)
	assert.EqualValues(t, 1, m.replays[away][0].Speed())
	assert.EqualValues(t, 10, m.replays[away][1].Speed())
}

func TestAWindowAndItsClipsAreBounded(t *testing.T) {
	m := netsim.NewMatch(t, chase, &netsim.Options{Server: &replication.ServerOptions{Budget: 64 << 20}})
	window, err := record.NewWindow(m.Server, 30*time.Second)
	require.NoError(t, err)
	p, e, random := m.Join(nil), m.Server.Spawn(nil, noise), rand.NewChaCha8([32]byte{})
	m.Server.SetView(func(*replication.Peer, *donburi.Entry) bool { return false })
	for range 150 {
		noise.Get(e).Bytes = make([]byte, 512<<10)
		_, _ = random.Read(noise.Get(e).Bytes)
		m.Run(time.Second / 30)
	}
	size, frames := window.Bytes()
	assert.LessOrEqual(t, size, 64<<20)
	assert.Equal(t, 127, frames)

	var clip []byte
	plan.Unwrap(p.Client).OnClip = append(plan.Unwrap(p.Client).OnClip, func(data []byte) { clip = data })
	end := m.Server.Tick()
	require.NoError(t, window.Replay(&record.ReplayOptions{Length: time.Second, Reveal: []ecs.NetID{ecs.ID(e)}}, p.Peer()))
	m.Until(func() bool { return clip != nil })
	assert.LessOrEqual(t, len(clip), 4<<20)
	_, last := open(t, clip[4:]).Ticks()
	assert.InDelta(t, end+1, last, 1, "it is the start that is cut")
}

func TestMistakesWithAWindowAreNamed(t *testing.T) {
	m := newChase(t)
	_, err := record.NewWindow(m.Server, time.Minute)
	assert.ErrorContains(t, err, "make it from 10ms to 30s")
	_, err = record.NewWindow(m.Server, 5)
	assert.ErrorContains(t, err, "length is 5ns")
	_, err = record.NewWindow(nil, time.Second)
	assert.ErrorContains(t, err, "the server is nil")
	assert.ErrorContains(t, m.window.Replay(&record.ReplayOptions{Speed: -1}), "make it from 0.1 to 64")
	assert.ErrorContains(t, m.window.Replay(&record.ReplayOptions{Length: 2}), "a replay's length is 2ns")
	assert.ErrorContains(t, m.window.Replay(nil, nil), "is nil")
	require.NoError(t, m.Server.Close(""))
	assert.ErrorIs(t, m.window.Replay(nil), replication.ErrClosed)
}

func FuzzClip(f *testing.F) {
	m := newChase(f)
	p := m.join()
	plan.Unwrap(p.Client).OnClip = append(plan.Unwrap(p.Client).OnClip, func(clip []byte) {
		f.Add(clip)
		f.Add(clip[:3])
		f.Add(slices.Concat([]byte{0, 0, 0xc0, 0x7f}, clip[4:]))
	})
	m.Run(time.Second)
	m.replayTo(p, nil)
	f.Fuzz(func(t *testing.T, clip []byte) {
		if playback, err := record.OpenClip(chase, clip); err == nil {
			require.True(t, playback.Speed() >= 0.1 && playback.Speed() <= 64)
			_ = playback.Update(time.Time{})
		}
	})
}

// heard plays a replay, and returns its shouts.
func (v *viewer) heard() (texts []string) {
	shouts.On(v.Client(), func(_ *ecs.Tick, s ecs.Received[Shout]) { texts = append(texts, s.Value.Text) })
	v.play(toTheEnd, nil)
	return texts
}

func TestAReplayHasOnlyTheMessagesToAnEntityThatThePlayerWasSent(t *testing.T) {
	for _, paused := range []bool{false, true} {
		m := newChase(t)
		p, lurker := m.join(), m.Server.Spawn(nil, runner)
		visible := true
		m.Server.SetView(func(*replication.Peer, *donburi.Entry) bool { return visible })
		var live []string
		shouts.On(p.Client, func(_ *ecs.Tick, s ecs.Received[Shout]) { live = append(live, s.Value.Text) })
		shout := func(text string) {
			require.NoError(t, shouts.Send(m.Server, ecs.ToEntity(lurker), Shout{text}))
			m.Run(time.Second / 4)
		}
		m.Run(time.Second)
		if paused {
			m.Server.Pause()
			m.Run(time.Second / 4)
		}
		visible = false
		shout("as it hides")
		shout("while hidden")
		visible = true
		shout("as it appears")
		m.Server.Unpause()
		m.Run(time.Second)

		require.Equal(t, []string{"as it hides", "as it appears"}, live)
		assert.Equal(t, live, m.replayTo(p, nil).heard(), "paused: %v", paused)
		assert.Equal(t, live, m.replayTo(p, &record.ReplayOptions{Reveal: []ecs.NetID{ecs.ID(lurker)}}).heard(), "revealed")
	}
}

func TestAReplayStartsAfterAChangeOfLevelThatFellBetweenTwoFrames(t *testing.T) {
	m := newChase(t)
	p, old := m.join(), m.Server.Spawn(nil, runner)
	id := ecs.ID(old)
	m.Run(2 * time.Second)
	m.Server.Pause()
	m.Run(time.Second)
	m.Server.ChangeLevel("second")
	m.Run(2 * time.Second)
	m.Server.Unpause()
	m.Run(time.Second)

	v := m.replayTo(p, nil)
	v.play(toTheEnd, func() {
		_, shown := v.Client().Entry(id)
		require.False(t, shown)
	})
	assert.Equal(t, "second", v.Client().Level())
}

func TestAReplayHasTheTickThatAskedForItWhateverPauseCameBefore(t *testing.T) {
	for ticks := range time.Duration(4) {
		m := newChase(t)
		p := m.join()
		m.Run(time.Second)
		m.Server.Pause()
		m.Run(time.Second + ticks*frameTime)
		m.Server.Unpause()
		m.Run(3*time.Second + ticks/2*frameTime)
		require.NoError(t, shouts.Send(m.Server, ecs.ToAll(), Shout{"out"}))
		v, heard := m.replayTo(p, &record.ReplayOptions{Length: time.Second}), 0
		shouts.On(v.Client(), func(*ecs.Tick, ecs.Received[Shout]) { heard++ })
		v.play(20, nil)
		v.play(30, func() {
			require.InDelta(t, v.Client().ShownTick(), runner.Get(first(t, v.Client().World(), runner)).X, 0.05)
		})
		v.play(toTheEnd, nil)
		assert.Equal(t, 1, heard)
	}
}

func TestAReplayThatNobodyHandlesIsCounted(t *testing.T) {
	m := newChase(t)
	p := m.Join(nil)
	m.Run(time.Second)
	require.NoError(t, m.window.Replay(nil, p.Peer()))
	m.Run(time.Second)
	assert.EqualValues(t, 1, p.Stats().Undelivered)
}

func TestAReplayThatIsAskedForAsALevelEndsShowsThatLevel(t *testing.T) {
	m := newChase(t)
	p := m.join()
	m.Run(3 * time.Second)
	id := ecs.ID(m.runners[p.ID()])
	require.NoError(t, m.window.Replay(nil, p.Peer()))
	m.Server.ChangeLevel("next")
	m.Until(func() bool { return len(m.replays[p]) > 0 })
	v := m.replays[p][0]
	v.play(toTheEnd, nil)
	_, shown := v.Client().Entry(id)
	assert.True(t, shown)
}
