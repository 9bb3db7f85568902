package replication_test

import (
	"errors"
	"fmt"
	"runtime/debug"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/internal/shorttest"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/netsim"
	"github.com/oyako-net/oyako/systems"
)

var errBug = errors.New("a bug in the game")

type (
	buggyValue struct{ X float32 }
	buggyKeys  struct {
		Step bool `net:"pressed"`
	}
	buggySeat struct{ On donburi.Entity }
)

// bug is how a callback fails.
type bug int

const (
	refusesOnce bug = iota // it only returns, or refuses if it can
	panicsOnce
	panicsAlways
)

// buggyMatch is a scripted match that uses every sort of callback, one of which fails.
type buggyMatch struct {
	*netsim.Match
	t       *testing.T
	bugAt   string // the callback that fails
	bug     bug
	running bool // inside run, which recovers
	failed  bool
	heard   map[string]int // how often each event has been delivered
	frames  int            // that have run to their end, while run did
	reports []string       // the value and stack of each panic that was recovered

	game                                    *ecs.Game
	body, cursor, mark, drift, chased, rope *donburi.ComponentType[buggyValue]
	keys                                    *donburi.ComponentType[buggyKeys]
	seat                                    *donburi.ComponentType[buggySeat]
	trap                                    *donburi.ComponentType[donburi.Tag]
	note                                    *ecs.MessageType[int]
	question                                *ecs.RequestType[int8, int8]
}

// reach reports whether a callback is the one to fail now, unless it panics for that.
func (m *buggyMatch) reach(callback string) (fails bool) {
	if callback != m.bugAt || !m.running || m.failed && m.bug != panicsAlways {
		return false
	}
	m.failed = true
	if m.bug != refusesOnce {
		panic(errBug)
	}
	return true
}

// hear counts an event, and then reaches its callback.
func (m *buggyMatch) hear(callback string, event ...any) (fails bool) {
	m.heard[fmt.Sprintln(callback, event)]++
	return m.reach(callback)
}

// run lets time pass, and recovers around each Update.
func (m *buggyMatch) run(d time.Duration) {
	m.running = true
	defer func() { m.running = false }()
	for end := m.Elapsed() + d; m.Elapsed() < end; {
		func() {
			defer func() {
				if cause := recover(); cause != nil {
					err, _ := cause.(error)
					require.ErrorIs(m.t, err, errBug, "%v", cause)
					m.reports = append(m.reports, fmt.Sprintln(cause, string(debug.Stack())))
				}
			}()
			m.Run(end - m.Elapsed())
		}()
	}
}

func sideName(t *ecs.Tick) string {
	switch {
	case t.IsServer():
		return "server"
	case t.IsReplay():
		return "replay"
	}
	return "client"
}

func (m *buggyMatch) declareComponents() {
	g := m.game
	onApply := func(name string) ecs.Option { return systems.OnApply(func(*donburi.Entry) { m.reach(name) }) }
	validate := func(name string) ecs.Option {
		return ecs.Validate(func(w ecs.Write[buggyValue]) bool { return !m.hear(name, ecs.Owner(w.Entry), w.New.X) })
	}
	m.keys = ecs.Input[buggyKeys](g)
	m.body = ecs.Component[buggyValue](g, ecs.Name("body"), ecs.Predicted, onApply("OnApply of a snapshot"),
		systems.Blend("X", func(from, to, fraction float32) float32 {
			m.reach("Blend")
			return from + (to-from)*fraction
		}),
		systems.Constrain(func(*donburi.Entry, buggyValue, *buggyValue) { m.reach("Constrain") }))
	m.cursor = ecs.Component[buggyValue](g, ecs.Name("cursor"), ecs.ClientAuthoritative, validate("Validate"))
	m.rope = ecs.Component[buggyValue](g, ecs.Name("rope"), ecs.ClientAuthoritative, ecs.OwnerOnly, systems.OnApply(func(e *donburi.Entry) {
		if e.World == m.Server.World() {
			m.hear("OnApply of a write", ecs.Owner(e))
		}
	}))
	m.mark = ecs.Component[buggyValue](g, ecs.Name("mark"), ecs.ClientAuthoritative, validate("Validate of a spawn"))
	m.trap = ecs.Kind(g, "trap", ecs.Has(m.mark), ecs.ClientSpawned(3))
	m.drift = ecs.Component[buggyValue](g, ecs.Name("drift"), ecs.ClientSimulated, systems.Simulate(func(v *buggyValue, seconds float32) {
		m.reach("Simulate")
		v.X += seconds
	}, 0.01))
	m.chased = ecs.Component[buggyValue](g, ecs.Name("chased"), systems.Chase("X", func(*donburi.Entry) float32 {
		m.reach("Chase")
		return 50
	}, 1))
	m.seat = ecs.Component[buggySeat](g, systems.Attach("On", m.body, func(parent buggyValue, _ buggySeat) buggyValue {
		m.reach("Attach")
		return parent
	}))
}

// declareSystems has systems fail in the tick of a press, ahead of the system that acts on it.
func (m *buggyMatch) declareSystems() {
	onPress := func(name string) func(*ecs.Tick) {
		return func(t *ecs.Tick) {
			for e := range t.Each(m.keys) {
				if m.keys.Get(e).Step {
					m.reach(name + " on the " + sideName(t))
				}
			}
		}
	}
	m.game.AddServerSystem(onPress("system"))
	m.game.AddClientSystem(onPress("system"))
	m.game.AddSystem(onPress("shared system"), func(t *ecs.Tick) {
		for e := range t.Each(m.body, m.keys) {
			if m.keys.Get(e).Step {
				m.body.Get(e).X++
			}
			if m.keys.Get(e).Step && !t.IsReplay() {
				m.hear("step", sideName(t), ecs.Owner(e))
			}
		}
	})
	lastTick := int64(0)
	m.game.AddServerSystem(func(t *ecs.Tick) {
		assert.Greater(m.t, t.Number(), lastTick, "a tick has run twice")
		lastTick = t.Number()
	})
	m.game.AddFrameSystem(func(*ecs.Tick) { m.reach("frame system") }, func(*ecs.Tick) {
		if m.running {
			m.frames++
		}
	})
}

func (m *buggyMatch) declareMessages() {
	m.note = ecs.Message[int](m.game, ecs.Ordered)
	last := map[[2]ecs.PeerID]int{} // by sender and recipient
	handle := func(t *ecs.Tick, got ecs.Received[int]) {
		route := [2]ecs.PeerID{got.From, t.Self()}
		assert.Greater(m.t, got.Value, last[route], "out of order")
		last[route] = got.Value
		m.hear("note", route, got.Value)
		m.reach(fmt.Sprint("handler of note ", got.Value, " on the ", sideName(t)))
	}
	m.note.OnServer(handle)
	m.note.OnClient(handle)
	m.question = ecs.Request[int8, int8](m.game)
	answer := func(t *ecs.Tick, got ecs.Received[int8], reply *ecs.Reply[int8]) {
		if got.Value > 0 { // the others time out
			reply.Send(got.Value)
		}
		m.hear("request handler on the "+sideName(t), got.From, t.Self(), got.Value)
	}
	m.question.OnServer(answer)
	m.question.OnClient(answer)
}

func (m *buggyMatch) startServer() {
	m.Match = netsim.NewMatch(m.t, m.game, &netsim.Options{Conditions: cleanNet, Server: &replication.ServerOptions{
		Admit: func(a replication.Applicant) (replication.Identity, error) {
			if m.hear("Admit", a.Token) {
				return replication.Identity{}, errBug
			}
			return replication.Identity{}, nil
		},
	}})
	for n := range 2 {
		m.Server.OnJoin(func(p *replication.Peer) { m.hear("OnJoin on the server", n, p.ID()) })
		m.Server.OnLeave(func(p *replication.Peer, _ error) { m.hear("OnLeave", n, p.ID()) })
	}
	m.Server.OnJoin(func(p *replication.Peer) { m.Server.Spawn(p, m.body, m.keys, m.cursor, m.rope, m.chased) })
	m.Server.ChangeLevel("first")
}

// joinTogether has five players reach the server in one Update, and returns those that it admits.
func (m *buggyMatch) joinTogether() (players []*netsim.Player) {
	m.StallServer(200 * time.Millisecond)
	for i := range 5 {
		p := m.Join(&netsim.PlayerOptions{Client: &replication.ClientOptions{Token: fmt.Sprint(i)}})
		for n := range 2 {
			p.OnJoin(func(id ecs.PeerID) { m.hear("OnJoin on the client", n, id) })
			p.OnLevel(func(name string) { m.hear("OnLevel "+name, n, p.ID()) })
		}
	}
	m.run(time.Second)
	for _, p := range m.Players {
		if p.Err != nil {
			m.hear("refused", errors.Is(p.Err, replication.ErrNotAdmitted))
			p.Leave()
		}
	}
	return m.Players
}

func (m *buggyMatch) sendNotes(from ecs.Side, to ecs.Address, first int) {
	for n := range 10 {
		require.NoError(m.t, m.note.Send(from, to, first+n))
	}
}

func (m *buggyMatch) ask(from ecs.Side, to ecs.Address, player ecs.PeerID) {
	for _, n := range []int8{-2, -1, 1, 2} {
		require.NoError(m.t, m.question.Ask(from, to, n, 400*time.Millisecond, func(t *ecs.Tick, _ int8, err error) {
			outcome := "answer"
			if err != nil {
				outcome = "timeout"
			}
			m.hear(outcome+" on the "+sideName(t), player, n)
		}))
	}
}

// act has a player do everything that a player can.
func (m *buggyMatch) act(p *netsim.Player) {
	me, ok := p.Mine(m.keys)
	require.True(m.t, ok, "player %d has no entity", p.ID())
	m.sendNotes(p.Client, ecs.ToServer(), 1)
	m.ask(p.Client, ecs.ToServer(), p.ID())
	m.ask(m.Server, ecs.ToPeer(p.ID()), p.ID())
	m.cursor.Get(me).X, m.rope.Get(me).X = 1, 1
	frames := 0
	p.Input = func() {
		frames++
		m.keys.Get(me).Step = frames <= 24 && frames%3 == 0
	}
}

// noteState counts the server's entities, with their values, as events.
func (m *buggyMatch) noteState(when string) {
	m.hear("entities", when, m.Server.World().Len())
	for e := range ecs.All(m.Server.World(), m.keys) {
		m.hear("state", when, ecs.Owner(e), m.body.Get(e).X, m.cursor.Get(e).X, m.rope.Get(e).X)
	}
}

func playBuggyMatch(t *testing.T, bugAt string, bug bug) *buggyMatch {
	m := &buggyMatch{t: t, bugAt: bugAt, bug: bug, heard: map[string]int{}, game: ecs.NewGame("bugs")}
	m.declareComponents()
	m.declareSystems()
	m.declareMessages()
	setTraps := map[ecs.PeerID]bool{}
	m.game.AddClientSystem(func(t *ecs.Tick) {
		for n := 0; n < 3 && setTraps[t.Self()]; n++ {
			m.mark.Get(t.Spawn(m.trap)).X = float32(n)
		}
		delete(setTraps, t.Self())
	})
	m.startServer()
	players := m.joinTogether()

	secret := m.Server.Spawn(nil, m.body)
	m.Server.SetView(func(p *replication.Peer, e *donburi.Entry) bool {
		if e == secret && p == players[1].Peer() {
			m.reach("SetView")
		}
		return e != secret
	})
	horse, rider := m.Server.Spawn(nil, m.body, m.drift), m.Server.Spawn(nil, m.body, m.seat)
	m.seat.Get(rider).On = horse.Entity()
	m.sendNotes(m.Server, ecs.ToAll(), 1)
	for _, p := range players {
		m.act(p)
		setTraps[p.ID()] = true
	}
	m.run(100 * time.Millisecond)
	for e := range ecs.All(m.Server.World(), m.keys) {
		m.body.Get(e).X += 100 // its owner mispredicts
		m.chased.Get(e).X += 10
	}
	m.run(time.Second)
	for _, p := range players {
		_, shown := p.Replica(secret)
		assert.False(t, shown)
		p.Input = nil
	}
	m.noteState("in play")
	m.Converge()

	players[0].Leave()
	players[1].Leave()
	m.StallServer(100 * time.Millisecond)
	m.run(300 * time.Millisecond)
	m.noteState("after leaving")

	m.sendNotes(m.Server, ecs.ToEntity(horse), 11)
	m.run(time.Second / 30)
	m.Server.ChangeLevel("second", m.keys)
	m.run(500 * time.Millisecond)
	m.Converge()

	m.sendNotes(m.Server, ecs.ToAll(), 21)
	for _, p := range m.Players {
		p.Stall(200 * time.Millisecond) // so that it reads the notes and the goodbye in one Update
	}
	m.Server.OnLeave(func(p *replication.Peer, _ error) { m.hear("OnLeave at the close", p.ID()) })
	closeServer := func(*ecs.Tick, int8, error) { _ = m.Server.Close("the end") }
	require.NoError(t, m.question.Ask(m.Server, ecs.ToPeer(m.Players[0].ID()), 0, 50*time.Millisecond, closeServer))
	m.run(500 * time.Millisecond)
	m.noteState("at the end")
	return m
}

func TestARecoveredPanicLosesAndDoublesNothingElse(t *testing.T) {
	flawless := playBuggyMatch(t, "", refusesOnce)
	for _, callback := range shorttest.Cases([]string{
		"Admit", "OnJoin on the server", "OnLeave", "OnLeave at the close", "SetView",
		"OnJoin on the client", "OnLevel first", "OnLevel second",
		"handler of note 3 on the server", "handler of note 3 on the client",
		"handler of note 13 on the client", // at a change of level
		"handler of note 23 on the client", // as the session ends
		"request handler on the server", "request handler on the client",
		"answer on the server", "answer on the client", "timeout on the server", "timeout on the client",
		"system on the server", "system on the client", "frame system",
		"shared system on the server", "shared system on the client", "shared system on the replay",
		"Validate", "Validate of a spawn", "OnApply of a snapshot", "OnApply of a write",
		"Simulate", "Blend", "Constrain", "Chase", "Attach",
	}) {
		t.Run(callback, func(t *testing.T) {
			want, got := flawless, playBuggyMatch(t, callback, panicsOnce)
			if callback == "Admit" || strings.HasPrefix(callback, "Validate") { // a panic counts as a refusal
				want = playBuggyMatch(t, callback, refusesOnce)
			}
			require.Len(t, got.reports, 1)
			assert.Contains(t, got.reports[0], "buggyMatch).reach", "the panic has lost its stack")
			assert.Equal(t, want.heard, got.heard)
		})
	}
}

func TestAViewRuleOrAnOptionThatAlwaysPanicsStopsNothingElse(t *testing.T) {
	flawless := playBuggyMatch(t, "", refusesOnce)
	for _, callback := range shorttest.Cases([]string{"SetView", "OnApply of a snapshot", "OnApply of a write", "Simulate", "Blend", "Constrain", "Chase", "Attach"}) {
		t.Run(callback, func(t *testing.T) {
			got := playBuggyMatch(t, callback, panicsAlways)
			assert.NotEmpty(t, got.reports)
			assert.InDelta(t, flawless.frames, got.frames, 10)
			assert.Equal(t, flawless.heard, got.heard)
		})
	}
}

func TestASystemThatAlwaysPanicsDoesNotStopTheServer(t *testing.T) {
	m := declareWalkGame(t, ecs.SendRate(60)).start(netsim.Options{Conditions: cleanNet})
	p := m.addPlayer()
	m.everyTick = func(*ecs.Tick) { panic(errBug) }
	m.walk(p.Client, 1)
	(&buggyMatch{Match: m.Match, t: t}).run(2 * time.Second)
	assert.Greater(t, systems.Confirmed(p.Client, m.mine(p.Client), m.position).X, float32(100))
}

// brokenText cannot encode a negative number.
type brokenText struct{ n int8 }

func (b brokenText) MarshalBinary() ([]byte, error) {
	if b.n < 0 {
		panic(errBug)
	}
	return []byte{byte(b.n)}, nil
}

func (b *brokenText) UnmarshalBinary(data []byte) error {
	b.n = int8(data[0])
	return nil
}

func TestAPanicInAFieldsEncoderIsAFault(t *testing.T) {
	type Sign struct {
		Text brokenText
		N    int
	}
	game := ecs.NewGame("signs")
	sign := ecs.Component[Sign](game)
	m := netsim.NewMatch(t, game, nil)
	p, e := m.Join(nil), m.Server.Spawn(nil, sign)
	for _, value := range []Sign{{brokenText{1}, 1}, {brokenText{-1}, 2}} {
		sign.SetValue(e, value)
		require.NotPanics(t, func() { m.Run(time.Second) })
	}
	shown, ok := p.Replica(e)
	require.True(t, ok)
	assert.Equal(t, Sign{brokenText{1}, 2}, sign.GetValue(shown))
	require.Len(t, m.Server.Faults(), 1)
	assert.Positive(t, m.Server.Faults()[0].Refused)
}

func TestCloseGoesOnAfterAPanicInOnLeave(t *testing.T) {
	m := startWalkMatch(t, cleanNet)
	m.addPlayer()
	m.addPlayer()
	m.Server.OnLeave(func(p *replication.Peer, _ error) {
		if p.ID() == 1 {
			panic(errBug)
		}
	})
	require.PanicsWithValue(t, errBug, func() { _ = m.Server.Close("") })
	require.NoError(t, m.Server.Close(""))
	assert.Len(t, m.left, 2)
	assert.Zero(t, m.Server.World().Len())
}
