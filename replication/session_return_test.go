package replication_test

import (
	"errors"
	"slices"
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
	"github.com/oyako-net/oyako/replication/transport"
)

type (
	heroSteps struct{ Count int }
	heroKeys  struct{ Walk bool }
	heroNote  struct{ Text string }
)

// keyedMatch is a game for two, in which a token is the player's key.
type keyedMatch struct {
	*netsim.Match
	steps             *donburi.ComponentType[heroSteps]
	keys              *donburi.ComponentType[heroKeys]
	note              *donburi.ComponentType[heroNote]
	hero, house, flag donburi.IComponentType
	heard             []string
	once              func(*ecs.Tick) // runs in the next tick of any client
}

func newKeyedMatch(t *testing.T) *keyedMatch {
	g, m := ecs.NewGame("keyed"), new(keyedMatch)
	m.steps, m.keys, m.note = ecs.Component[heroSteps](g, ecs.Predicted), ecs.Input[heroKeys](g), ecs.Component[heroNote](g, ecs.ClientAuthoritative)
	m.hero = ecs.Kind(g, "hero", ecs.Has(m.steps, m.keys, m.note))
	m.house = ecs.Kind(g, "house", ecs.Has(m.note), ecs.OutlivesOwner())
	m.flag = ecs.Kind(g, "flag", ecs.Has(m.note), ecs.ClientSpawned(2))
	g.AddSystem(func(tick *ecs.Tick) {
		for e := range tick.Each(m.steps, m.keys) {
			if m.keys.Get(e).Walk {
				m.steps.Get(e).Count++
			}
		}
	})
	g.AddClientSystem(func(tick *ecs.Tick) {
		if m.once != nil {
			m.once(tick)
			m.once = nil
		}
	})
	admit := func(a replication.Applicant) (replication.Identity, error) {
		return replication.Identity{Key: a.Token}, nil
	}
	m.Match = netsim.NewMatch(t, g, &netsim.Options{Conditions: lossyNet, Server: &replication.ServerOptions{MaxPlayers: 2, Admit: admit}})
	m.Server.OnJoin(func(p *replication.Peer) {
		if _, ok := p.Owns(m.hero); !ok {
			m.Server.Spawn(p, m.hero)
		}
	})
	m.Server.OnJoin(func(p *replication.Peer) { m.heard = append(m.heard, "join "+p.Identity().Key) })
	m.Server.OnLeave(func(p *replication.Peer, _ error) { m.heard = append(m.heard, "leave "+p.Identity().Key) })
	return m
}

// join returns once the player has its hero, or has been refused.
func (m *keyedMatch) join(key string) *netsim.Player {
	p := m.Join(&netsim.PlayerOptions{Client: &replication.ClientOptions{Token: key}})
	m.Until(func() bool { _, ok := p.Mine(m.hero); return ok || p.Err != nil })
	return p
}

func TestAPlayerReturnsToItsEntitiesAndItsPlaceInAFullGame(t *testing.T) {
	for name, vanish := range shorttest.Named(map[string]func(*netsim.Player){
		"a crash that goes unnoticed": func(p *netsim.Player) { p.Stall(time.Hour) },
		"a broken connection":         func(p *netsim.Player) { p.Conn.Break() },
		"a reloaded page":             (*netsim.Player).Leave,
	}) {
		t.Run(name, func(t *testing.T) {
			m := newKeyedMatch(t)
			old, _ := m.join("ann"), m.join("bob")
			id, peer := old.ID(), old.Peer()
			hero, _ := peer.Owns(m.hero)
			mine, _ := old.Mine(m.hero)
			m.keys.Get(mine).Walk, m.note.Get(mine).Text = true, "before"
			m.Run(time.Second)
			vanish(old)
			m.Run(2 * time.Second)
			assert.ErrorContains(t, m.join("cat").Err, "the game is full")

			changes := 0
			m.Server.OnConnectionChange(func(*replication.Peer) { changes++ })
			p := m.join("ann")
			require.NoError(t, p.Err)
			assert.Equal(t, id, p.ID())
			assert.Same(t, peer, p.Peer())
			mine, _ = p.Mine(m.hero)
			assert.Equal(t, "before", m.note.Get(mine).Text)
			m.Run(time.Second)
			stood := m.steps.Get(hero).Count
			assert.Equal(t, stood, m.steps.Get(mine).Count)
			m.keys.Get(mine).Walk, m.note.Get(mine).Text = true, "after"
			m.Run(time.Minute)
			assert.InDelta(t, stood+3600, m.steps.Get(hero).Count, 30)
			assert.Equal(t, "after", m.note.Get(hero).Text)
			assert.Equal(t, []string{"join ann", "join bob"}, m.heard)
			assert.Equal(t, 1, changes)
		})
	}
}

func TestAnOlderConnectionIsToldWhyItEndsAndCannotResume(t *testing.T) {
	m := newKeyedMatch(t)
	first := m.join("ann")
	second := m.join("ann")
	m.Until(func() bool { return first.Err != nil })
	goodbye, ok := errors.AsType[*transport.GoodbyeError](first.Err)
	require.True(t, ok, first.Err)
	assert.Equal(t, "the player has joined again from somewhere else", goodbye.Reason)

	second.Conn.Break()
	third := m.join("ann")
	second.Reconnect()
	m.Run(2 * time.Second)
	assert.ErrorIs(t, second.Err, replication.ErrNotAdmitted)
	assert.NoError(t, third.Err)
}

func TestWhatOutlivesItsOwnerWaitsForAPlayerWithAKey(t *testing.T) {
	m := newKeyedMatch(t)
	ann := m.join("ann")
	id, house := ann.ID(), m.Server.Spawn(ann.Peer(), m.house)
	ann.Leave()
	m.Run(time.Minute)
	assert.Equal(t, []string{"join ann", "leave ann"}, m.heard)
	assert.Equal(t, 1, m.Server.World().Len())
	bob := m.join("bob")

	ann = m.join("ann")
	assert.Equal(t, id, ann.ID())
	assert.Equal(t, []*replication.Peer{ann.Peer(), bob.Peer()}, slices.Collect(m.Server.Peers()))
	m.Run(time.Second)
	mine, ok := ann.Mine(m.house)
	require.True(t, ok)
	m.note.Get(mine).Text = "home again"
	m.Converge()
	assert.Equal(t, "home again", m.note.Get(house).Text)
}

func TestAKickedPlayerJoinsAfresh(t *testing.T) {
	m := newKeyedMatch(t)
	m.join("ann").Peer().Kick("no")
	require.NoError(t, m.join("ann").Err)
	assert.Equal(t, []string{"join ann", "leave ann", "join ann"}, m.heard)
}

func TestPlayersWithoutAKeyAreNeverTakenForEachOther(t *testing.T) {
	m := newKeyedMatch(t)
	assert.ErrorContains(t, m.join(strings.Repeat("k", 257)).Err, "256 is the most")
	assert.NotEqual(t, m.join("").ID(), m.join("").ID())
}

func TestAReturningPlayersEarlierSpawnsStayItsOwnAndCount(t *testing.T) {
	m := newKeyedMatch(t)
	plant := func(text string) {
		m.once = func(tick *ecs.Tick) { m.note.Get(tick.Spawn(m.flag)).Text = text }
		m.Run(2 * time.Second)
	}
	flags := func() (texts []string) {
		for e := range ecs.All(m.Server.World(), m.flag) {
			texts = append(texts, m.note.Get(e).Text)
		}
		return texts
	}
	m.join("ann")
	plant("first")
	m.join("ann")
	m.Run(time.Second)
	plant("second")
	plant("too many")
	assert.ElementsMatch(t, []string{"first", "second"}, flags())

	m.once = func(tick *ecs.Tick) {
		for e := range tick.All(m.flag) {
			if m.note.Get(e).Text == "first" {
				tick.Despawn(e)
			}
		}
	}
	m.Run(2 * time.Second)
	assert.Equal(t, []string{"second"}, flags())
}
