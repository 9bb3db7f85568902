package replication_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/internal/control"
	"github.com/oyako-net/oyako/replication/internal/session"
	"github.com/oyako-net/oyako/replication/internal/snapshot"
	"github.com/oyako-net/oyako/replication/netsim"
	"github.com/oyako-net/oyako/systems"
)

// Version 1 of a game.
type (
	oldBody struct {
		X, Y float32 `net:"step=1/64"`
	}
	oldItem struct{ Name string }
	oldBag  struct {
		Gold   int `net:"owner"`
		Items  []oldItem
		Leader donburi.Entity
	}
	oldChat     struct{ Text string }
	versionKeys struct{ Walk bool }
	versionNote struct{ Text string }
)

// What version 2 has in their place, and besides.
type (
	newBody struct {
		Heading float32 `net:"angle"`
		X, Z, Y float32 `net:"step=1/64"`
	}
	newItem struct {
		Wear  struct{ A, B int }
		Name  string
		Runes map[string][]int
	}
	newBag struct {
		Motto  string
		Gold   int `net:"owner"`
		Secret int `net:"owner"`
		Items  []newItem
		Pet    donburi.Entity
		Leader donburi.Entity
	}
	newChat struct {
		Mood struct{ Smile bool }
		Text string
	}
	added struct {
		N    float64
		List []int
	}
)

type oldGame struct {
	*ecs.Game
	body *donburi.ComponentType[oldBody]
	bag  *donburi.ComponentType[oldBag]
	keys *donburi.ComponentType[versionKeys]
	note *donburi.ComponentType[versionNote]
	hero donburi.IComponentType
	chat *ecs.MessageType[oldChat]
}

func newOldGame() oldGame {
	g := oldGame{Game: ecs.NewGame("versions", ecs.Version(1, 1))}
	g.body, g.bag = ecs.Component[oldBody](g.Game, ecs.Name("Body"), ecs.Predicted), ecs.Component[oldBag](g.Game, ecs.Name("Bag"))
	g.keys, g.note = ecs.Input[versionKeys](g.Game), ecs.Component[versionNote](g.Game, ecs.ClientAuthoritative)
	g.hero, g.chat = ecs.Kind(g.Game, "hero", ecs.Has(g.body, g.bag, g.keys, g.note)), ecs.Message[oldChat](g.Game, ecs.Ordered, ecs.Name("Chat"))
	g.AddSystem(func(t *ecs.Tick) {
		for e := range t.Each(g.body, g.keys) {
			if g.keys.Get(e).Walk {
				g.body.Get(e).X += 0.25
			}
		}
	})
	return g
}

// visit connects a client of another build to a match. The returned function lets time pass for both, and returns the client's error.
func visit(t *testing.T, m *netsim.Match, game *ecs.Game) (*replication.Client, func(time.Duration) error) {
	c, err := replication.NewClient(game, ecs.NewWorld(), m.Network.Dial(), nil)
	require.NoError(t, err)
	return c, func(d time.Duration) (err error) {
		for end := m.Elapsed() + d; m.Elapsed() < end && err == nil; m.Run(time.Second / 60) {
			err = c.Update(m.Network.Now())
		}
		return err
	}
}

func TestAnOlderClientDoesWithoutWhatHasBeenAdded(t *testing.T) {
	g := ecs.NewGame("versions", ecs.Version(2, 1))
	body, bag := ecs.Component[newBody](g, ecs.Name("Body"), ecs.Predicted), ecs.Component[newBag](g, ecs.Name("Bag"))
	keys, note := ecs.Input[versionKeys](g), ecs.Component[versionNote](g, ecs.ClientAuthoritative)
	var extras []donburi.IComponentType
	for name, options := range map[string][]ecs.Option{
		"Armour": nil, "Aura": {ecs.Predicted}, "Cloak": {ecs.OwnerOnly}, "Dust": {ecs.ClientSimulated}, "Zeal": {systems.LagCompensated(time.Second)},
		"Bolt": {ecs.ClientSimulated, systems.Simulate(func(a *added, _ float32) { a.N++ }, 0.1)},
	} {
		extras = append(extras, ecs.Component[added](g, append(options, ecs.Name(name))...))
	}
	hat, season := ecs.Tag(g, "A hat"), ecs.Resource[added](g, ecs.Name("Age"))
	hero := ecs.Kind(g, "hero", ecs.Has(body, bag, keys, note), ecs.Has(extras...))
	pet, gnat := ecs.Kind(g, "a pet", ecs.Has(body, bag)), ecs.Kind(g, "gnat", ecs.With(body, ecs.Field("X", "step=1")), ecs.Has(bag))
	chat, alarm := ecs.Message[newChat](g, ecs.Ordered, ecs.Name("Chat")), ecs.Message[added](g, ecs.Unordered, ecs.Name("Alarm"))
	g.AddSystem(func(t *ecs.Tick) {
		for e := range t.Each(body, keys) {
			if keys.Get(e).Walk {
				body.Get(e).X += 0.25
			}
		}
	})
	g.AddServerSystem(func(t *ecs.Tick) {
		n := t.Number()
		season.Get(t.World()).N++
		for e := range t.Each(body) {
			b := body.Get(e)
			b.Heading, b.Z, bag.Get(e).Secret = float32(n), float32(n), int(n)
			for _, extra := range extras {
				if e.HasComponent(extra) && n%7 == 0 {
					*donburi.Get[added](e, extra) = added{float64(n), []int{int(n)}}
				}
			}
			switch n % 100 {
			case 0:
				e.AddComponent(hat)
				_ = alarm.Send(t, ecs.ToEntity(e), added{})
			case 50:
				e.RemoveComponent(hat)
			}
		}
	})
	chat.OnServer(func(t *ecs.Tick, m ecs.Received[newChat]) {
		_ = chat.Send(t, ecs.ToAll(), newChat{Mood: struct{ Smile bool }{true}, Text: m.Value.Text + "!"})
	})
	m := netsim.NewMatch(t, g, &netsim.Options{Conditions: lossyNet})
	dog, fly := m.Server.Spawn(nil, pet), m.Server.Spawn(nil, gnat)
	body.Get(dog).Y = 3
	m.Server.OnJoin(func(p *replication.Peer) {
		bag.SetValue(m.Server.Spawn(p, hero), newBag{
			Motto: "new", Gold: 5, Items: []newItem{{Name: "rope", Runes: map[string][]int{"a": {1}}}}, Pet: fly.Entity(), Leader: dog.Entity(),
		})
	})
	current := m.Join(nil)

	old := newOldGame()
	c, run := visit(t, m, old.Game)
	var heard []string
	changes := 0
	old.chat.On(c, func(_ *ecs.Tick, m ecs.Received[oldChat]) { heard = append(heard, m.Value.Text) })
	c.OnChange(old.note, func(*donburi.Entry) { changes++ })
	require.NoError(t, old.chat.Send(c, ecs.ToServer(), oldChat{"early"}))
	require.NoError(t, run(3*time.Second))
	mine, ok := c.Mine(old.hero)
	require.True(t, ok)
	shownDog, _ := c.Entry(ecs.ID(dog))
	shownFly, _ := c.Entry(ecs.ID(fly))
	assert.Equal(t, oldBag{5, []oldItem{{"rope"}}, shownDog.Entity()}, old.bag.GetValue(mine))
	assert.Equal(t, oldBody{Y: 3}, old.body.GetValue(shownDog))
	assert.False(t, shownFly.HasComponent(old.body), "its kind sends that in a way that version 1 cannot read")
	assert.True(t, shownFly.HasComponent(old.bag))

	theirs, _ := current.Mine(hero)
	keys.Get(theirs).Walk, note.Get(theirs).Text = true, "from 2"
	old.keys.Get(mine).Walk, old.note.Get(mine).Text = true, "from 1"
	require.NoError(t, old.chat.Send(c, ecs.ToServer(), oldChat{"later"}))
	require.NoError(t, run(2*time.Second))
	corrections, bagChanges := c.Stats().Corrections, 0
	c.OnChange(old.bag, func(*donburi.Entry) { bagChanges++ })
	require.NoError(t, run(20*time.Second))
	assert.Zero(t, bagChanges, "only a field that it lacks has changed")
	assert.Equal(t, corrections, c.Stats().Corrections)
	keys.Get(theirs).Walk, old.keys.Get(mine).Walk = false, false
	require.NoError(t, run(2*time.Second))

	for onServer := range ecs.All(m.Server.World(), hero) {
		shown, _ := c.Entry(ecs.ID(onServer))
		assert.Greater(t, old.body.Get(shown).X, float32(300))
		assert.Equal(t, body.Get(onServer).X, old.body.Get(shown).X)
		assert.Equal(t, note.GetValue(onServer), old.note.GetValue(shown))
	}
	assert.Equal(t, []string{"early!", "later!"}, heard)
	assert.Positive(t, changes)
	assert.Zero(t, c.Stats().Undelivered)
	assert.Zero(t, c.Stats().Dropped)
}

func TestAVersionThatIsNotAcceptedIsToldWhatToDo(t *testing.T) {
	m := netsim.NewMatch(t, ecs.NewGame("versions", ecs.Version(5, 3)), nil)
	for want, options := range map[string][]ecs.GameOption{
		"this server is for versions 3 to 5 of the game, and you have version 2; update the game": {ecs.Version(2, 1)},
		"you have an older one; update the game":                                                  nil,
		"you have version 6; choose another server":                                               {ecs.Version(6, 1)},
	} {
		_, run := visit(t, m, ecs.NewGame("versions", options...))
		err := run(time.Second)
		assert.ErrorIs(t, err, replication.ErrMismatch)
		assert.ErrorContains(t, err, want)
	}
	c, run := visit(t, m, ecs.NewGame("versions", ecs.Version(3, 1)))
	require.NoError(t, run(time.Second))
	assert.NotZero(t, c.ID())
	assert.ErrorContains(t, ecs.NewGame("versions", ecs.Version(1, 2)).Check(), "an oldest client from 1 to the version")
}

func TestWhatCannotBeBridgedIsRefusedByName(t *testing.T) {
	type (
		one     struct{ A int }
		two     struct{ A, B int }
		retyped struct{ A string }
	)
	c := ecs.Name("C")
	for want, builds := range map[string][2]func(*ecs.Game){
		"component C: clients write it, and its fields have changed": {func(g *ecs.Game) { ecs.Input[one](g, c) }, func(g *ecs.Game) { ecs.Input[two](g, c) }},
		"component C: clients write it, and this one lacks it":       {func(*ecs.Game) {}, func(g *ecs.Game) { ecs.Input[one](g, c) }},
		"component C is missing on the server":                       {func(g *ecs.Game) { ecs.Component[one](g, c) }, func(*ecs.Game) {}},
		"field C.B is missing on the server":                         {func(g *ecs.Game) { ecs.Component[two](g, c) }, func(g *ecs.Game) { ecs.Component[one](g, c) }},
		"field C.A has changed":                                      {func(g *ecs.Game) { ecs.Component[one](g, c) }, func(g *ecs.Game) { ecs.Component[retyped](g, c) }},
		`"ServerAuthoritative, Predicted" on the server`:             {func(g *ecs.Game) { ecs.Component[one](g, c) }, func(g *ecs.Game) { ecs.Component[one](g, c, ecs.Predicted) }},
		"kind k is missing on the server":                            {func(g *ecs.Game) { ecs.Kind(g, "k") }, func(*ecs.Game) {}},
		`message C has changed: A: it is "string" on the server`: {
			func(g *ecs.Game) { ecs.Message[one](g, ecs.Ordered, c) }, func(g *ecs.Game) { ecs.Message[retyped](g, ecs.Ordered, c) },
		},
	} {
		older, newer := ecs.NewGame("versions", ecs.Version(1, 1)), ecs.NewGame("versions", ecs.Version(2, 1))
		builds[0](older)
		builds[1](newer)
		m := netsim.NewMatch(t, newer, nil)
		m.Server.OnJoin(func(*replication.Peer) { assert.Fail(t, "it has joined", want) })
		_, run := visit(t, m, older)
		err := run(time.Second)
		assert.ErrorIs(t, err, replication.ErrMismatch)
		assert.ErrorContains(t, err, want)
	}
}

// A server may lie in its declaration. The client then refuses it, or gets a plan whose rows it can lay out.
func FuzzDeclaration(f *testing.F) {
	later := ecs.NewGame("versions", ecs.Version(2, 1))
	body, bag := ecs.Component[newBody](later, ecs.Name("Body"), ecs.Predicted), ecs.Component[newBag](later, ecs.Name("Bag"))
	ecs.Kind(later, "hero", ecs.Has(body, bag, ecs.Input[versionKeys](later), ecs.Component[versionNote](later, ecs.ClientAuthoritative)))
	ecs.Kind(later, "gnat", ecs.With(body, ecs.Field("X", "step=1")), ecs.Has(ecs.Component[added](later)))
	ecs.Message[newChat](later, ecs.Ordered, ecs.Name("Chat"))
	server, err := plan.Of(later)
	require.NoError(f, err)
	f.Add(control.Encode(&control.Bridge{Declaration: *server.Bridge.Declare()}))
	own, err := plan.Of(newOldGame().Game)
	require.NoError(f, err)
	f.Fuzz(func(_ *testing.T, data []byte) {
		m, _ := control.Read(data)
		bridge, ok := m.(*control.Bridge)
		if !ok {
			return
		}
		p, err := own.Bridge.Adopt(&bridge.Declaration)
		if err != nil {
			return
		}
		var all []int
		for i := range p.Components {
			all = append(all, i)
		}
		session.Channels(p, false)
		for _, kind := range p.Kinds {
			snapshot.NewShapes(p).Get(kind, plan.Owner, all)
			snapshot.NewShapes(p).Get(kind, plan.Observer, all)
		}
	})
}

func TestAnOlderClientDoesNotMispredictTheStringsAndElementsThatItLacks(t *testing.T) {
	type (
		before struct{ Items []oldItem }
		text   struct {
			Items []oldItem
			Motto string
		}
		elements struct{ Items []newItem }
	)
	check := func(declare func(*ecs.Game) (donburi.IComponentType, func(*donburi.Entry))) {
		older, newer := ecs.NewGame("versions", ecs.Version(1, 1)), ecs.NewGame("versions", ecs.Version(2, 1))
		oldBag := ecs.Component[before](older, ecs.Name("Bag"), ecs.Predicted)
		ecs.Input[versionKeys](older)
		bag, fill := declare(newer)
		keys := ecs.Input[versionKeys](newer)
		m := netsim.NewMatch(t, newer, nil)
		m.Server.OnJoin(func(p *replication.Peer) { fill(m.Server.Spawn(p, bag, keys)) })
		c, run := visit(t, m, older)
		require.NoError(t, run(3*time.Second))
		mine, _ := c.Mine(oldBag)
		assert.Equal(t, before{[]oldItem{{"rope"}}}, oldBag.GetValue(mine))
		assert.Zero(t, c.Stats().Corrections)
	}
	check(func(g *ecs.Game) (donburi.IComponentType, func(*donburi.Entry)) {
		bag := ecs.Component[text](g, ecs.Name("Bag"), ecs.Predicted)
		return bag, func(e *donburi.Entry) { bag.SetValue(e, text{[]oldItem{{"rope"}}, "new"}) }
	})
	check(func(g *ecs.Game) (donburi.IComponentType, func(*donburi.Entry)) {
		bag := ecs.Component[elements](g, ecs.Name("Bag"), ecs.Predicted)
		return bag, func(e *donburi.Entry) {
			bag.Get(e).Items = []newItem{{Name: "rope", Runes: map[string][]int{"a": {1}}}}
		}
	})
}
