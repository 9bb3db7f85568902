package save_test

import (
	"bytes"
	"flag"
	"math/rand/v2"
	"os"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/internal/shorttest"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/netsim"
	"github.com/oyako-net/oyako/replication/save"
	"github.com/oyako-net/oyako/systems"
)

// The island is a game with every form of value. Its names are in testdata/format1.save.
type (
	Place struct {
		X, Y float32 `net:"min=-100,max=100,step=1"`
	}
	Pack struct {
		Gold   int `net:"owner"`
		Items  []Item
		Tally  map[string]uint16
		Cells  [20]byte
		Made   time.Time
		Note   any    `net:"msgpack"`
		Best   *Item  `net:"-"`
		Sprite func() `net:"-" save:"-"`
		hunger float64
		awake  bool
	}
	Item struct {
		Name string
		From donburi.Entity
	}
	Friend struct {
		Entity donburi.Entity
		ID     ecs.NetID
	}
	Keys    struct{ Walk bool }
	Weather struct{ Rain float64 }
	Seed    struct{ Value uint64 }
	Mind    struct{ Goal donburi.Entity }
)

var (
	island  = ecs.NewGame("island")
	place   = ecs.Component[Place](island)
	pack    = ecs.Component[Pack](island)
	friend  = ecs.Component[Friend](island)
	keys    = ecs.Input[Keys](island)
	lit     = ecs.Tag(island, "lit")
	weather = ecs.Resource[Weather](island)
	seed    = ecs.LocalResource[Seed](island)
	mind    = donburi.NewComponentType[Mind]()
	hero    = ecs.Kind(island, "hero", ecs.Has(place, pack, keys))
	hut     = ecs.Kind(island, "hut", ecs.Has(place, lit), ecs.OutlivesOwner())
	shot    = ecs.Kind(island, "shot", ecs.Has(place))

	islandOptions = &save.Options{Local: []donburi.IComponentType{mind, seed.Component()}, SkipEntities: []donburi.IComponentType{shot}}
)

func init() {
	island.AddServerSystem(func(t *ecs.Tick) {
		for e := range t.Each(place, keys) {
			if keys.Get(e).Walk {
				place.Get(e).X += 0.01
			}
		}
	})
}

// newIsland starts a match for two, in which a token is the player's key.
func newIsland(t testing.TB) *netsim.Match {
	admit := func(a replication.Applicant) (replication.Identity, error) {
		return replication.Identity{Key: a.Token}, nil
	}
	m := netsim.NewMatch(t, island, &netsim.Options{Server: &replication.ServerOptions{Admit: admit, MaxPlayers: 2}})
	m.Server.OnJoin(func(p *replication.Peer) {
		if _, ok := p.Owns(hero); !ok {
			m.Server.Spawn(p, hero)
		}
	})
	return m
}

func join(m *netsim.Match, key string) *netsim.Player {
	p := m.Join(&netsim.PlayerOptions{Client: &replication.ClientOptions{Token: key}})
	m.Until(func() bool { _, ok := p.Mine(hero); return ok || p.Err != nil })
	return p
}

func only(t testing.TB, w donburi.World, components ...donburi.IComponentType) *donburi.Entry {
	t.Helper()
	all := slices.Collect(ecs.All(w, components...))
	require.Len(t, all, 1)
	return all[0]
}

func annsPack(hut donburi.Entity) Pack {
	return Pack{
		Gold: -7, Items: []Item{{"rope", hut}, {"né\xff", donburi.Null}}, Tally: map[string]uint16{"fish": 300}, Cells: [20]byte{19: 1},
		Made: time.Unix(5, 6).UTC(), Note: "hello", Best: &Item{Name: "pearl"}, hunger: 1.0 / 3, awake: true,
	}
}

// livedInIsland returns a match at tick 600 that Ann plays, with a hut of hers.
func livedInIsland(t testing.TB) *netsim.Match {
	m := newIsland(t)
	srv, w := m.Server, m.Server.World()
	srv.ChangeLevel("reef")
	ann := join(m, "ann").Peer()
	m.Until(func() bool { return srv.Tick() == 600 })
	me, _ := ann.Owns(hero)
	home, stray := srv.Spawn(ann, hut, friend, systems.Global), srv.Spawn(nil, shot)
	home.RemoveComponent(lit)
	place.SetValue(me, Place{0.123, 1e6})
	pack.SetValue(me, annsPack(home.Entity()))
	pack.Get(me).Items[1].From = stray.Entity()
	keys.Get(me).Walk = true
	friend.SetValue(home, Friend{me.Entity(), ecs.ID(me)})
	mind.Get(w.Entry(w.Create(mind))).Goal = home.Entity()
	weather.Get(w).Rain, seed.Get(w).Value = 0.3, 1<<64-1
	return m
}

func saved(t testing.TB, srv *replication.Server, opts *save.Options) []byte {
	t.Helper()
	c, err := save.Take(srv, opts)
	require.NoError(t, err)
	var file bytes.Buffer
	_, err = c.WriteTo(&file)
	require.NoError(t, err)
	return file.Bytes()
}

func loadIsland(t testing.TB, file []byte) *netsim.Match {
	m := newIsland(t)
	for range 5 { // so that neither entities nor ids are the same as before
		m.Server.Spawn(nil, shot)
	}
	losses, err := save.Load(m.Server, bytes.NewReader(file), islandOptions)
	require.NoError(t, err)
	require.Empty(t, losses)
	return m
}

func checkIsland(t *testing.T, file []byte) {
	m := loadIsland(t, file)
	w := m.Server.World()
	me, home := only(t, w, hero), only(t, w, hut)
	assert.EqualValues(t, 600, m.Server.Tick())
	assert.Equal(t, "reef", m.Server.Level())
	assert.Equal(t, Place{0.123, 1e6}, place.GetValue(me))
	assert.Equal(t, annsPack(home.Entity()), pack.GetValue(me))
	assert.False(t, keys.Get(me).Walk)
	assert.Equal(t, Friend{me.Entity(), ecs.ID(me)}, friend.GetValue(home))
	assert.False(t, home.HasComponent(lit))
	assert.True(t, home.HasComponent(systems.Global))
	assert.Equal(t, home.Entity(), mind.Get(only(t, w, mind)).Goal)
	assert.Equal(t, Weather{0.3}, *weather.Get(w))
	assert.Equal(t, Seed{1<<64 - 1}, *seed.Get(w))
	assert.Len(t, slices.Collect(ecs.All(w, shot)), 5)

	bob := join(m, "bob")
	assert.ErrorContains(t, join(m, "cat").Err, "the game is full", "Ann's place is kept")
	ann := join(m, "ann")
	assert.NotEqual(t, bob.ID(), ann.ID())
	assert.Equal(t, "reef", ann.Level())
	mine, _ := ann.Mine(hero)
	assert.Equal(t, -7, pack.Get(mine).Gold)
	keys.Get(mine).Walk = true
	tick := m.Server.Tick()
	m.Run(time.Minute)
	assert.InDelta(t, tick+3600, m.Server.Tick(), 1)
	assert.InDelta(t, 36, place.Get(me).X, 0.5)
	assert.Equal(t, ann.ID(), ecs.Owner(home))
}

func TestAWorldComesBackWholeAndItsPlayersReturn(t *testing.T) {
	checkIsland(t, saved(t, livedInIsland(t).Server, islandOptions))
}

var writeFixture = flag.String("fixture", "", "write the island to this file, for a new format")

// The fixture must never be written again: it stands for the saves that users have.
func TestFormat1StillLoads(t *testing.T) {
	if *writeFixture != "" {
		require.NoError(t, os.WriteFile(*writeFixture, saved(t, livedInIsland(t).Server, islandOptions), 0o600))
	}
	file, err := os.ReadFile("testdata/format1.save")
	require.NoError(t, err)
	checkIsland(t, file)
}

func TestAPlayerWhoStaysAwayKeepsOnlyWhatOutlivesIt(t *testing.T) {
	m := loadIsland(t, saved(t, livedInIsland(t).Server, islandOptions))
	m.Run(10 * time.Second)
	m = loadIsland(t, saved(t, m.Server, islandOptions)) // she is still expected
	m.Run(10 * time.Second)
	only(t, m.Server.World(), hero)
	m.Run(10 * time.Second)
	assert.Empty(t, slices.Collect(ecs.All(m.Server.World(), hero)))

	m = loadIsland(t, saved(t, m.Server, islandOptions))
	m.Run(time.Minute)
	assert.Equal(t, join(m, "ann").ID(), ecs.Owner(only(t, m.Server.World(), hut)))
}

func TestTheGameHearsOfAPlayerWhoStaysAwayInTimeToKeepItsEntities(t *testing.T) {
	before := livedInIsland(t)
	join(before, "bob")
	m, opts := newIsland(t), *islandOptions
	var absent []string
	opts.OnAbsent = func(player ecs.PeerID, key string) {
		absent = append(absent, key)
		for e := range ecs.All(m.Server.World(), hero) {
			if ecs.Owner(e) == player {
				ecs.SetOwner(e, ecs.Nobody)
			}
		}
	}
	m.Server.OnLeave(func(*replication.Peer, error) { t.Error("OnLeave without OnJoin") })
	_, err := save.Load(m.Server, bytes.NewReader(saved(t, before.Server, islandOptions)), &opts)
	require.NoError(t, err)
	bob := join(m, "bob")
	m.Run(14 * time.Second)
	require.Empty(t, absent)
	m.Run(time.Minute)
	assert.Equal(t, []string{"ann"}, absent)
	var owners []ecs.PeerID
	for e := range ecs.All(m.Server.World(), hero) {
		owners = append(owners, ecs.Owner(e))
	}
	assert.ElementsMatch(t, []ecs.PeerID{ecs.Nobody, bob.ID()}, owners)
}

func TestACopyIsNotChangedByTheGameThatGoesOn(t *testing.T) {
	m := livedInIsland(t)
	c, err := save.Take(m.Server, islandOptions)
	require.NoError(t, err)
	var file bytes.Buffer
	written := make(chan error)
	me := only(t, m.Server.World(), hero)
	go func() {
		_, err := c.WriteTo(&file)
		written <- err
	}()
	p := pack.Get(me)
	p.Items[0].Name, p.Tally["fish"], p.Best.Name, place.Get(me).X = "", 0, "", 0
	join(m, "bob")
	require.NoError(t, <-written)
	checkIsland(t, file.Bytes())
}

func TestALaterBuildLoadsByNameAndHearsOfTheRest(t *testing.T) {
	type (
		Place struct{ Z, X float64 }
		Pack  struct {
			Coins int
			Items []struct{ Name string }
		}
		Health struct{ Points int }
	)
	later := ecs.NewGame("island")
	place, pack := ecs.Component[Place](later), ecs.Component[Pack](later)
	health := donburi.NewComponentType[Health](Health{100})
	ecs.Register(later, health)
	hero := ecs.Kind(later, "hero", ecs.Has(place, pack, health))
	srv, err := replication.NewServer(later, ecs.NewWorld(), nil)
	require.NoError(t, err)

	losses, err := save.Load(srv, bytes.NewReader(saved(t, livedInIsland(t).Server, islandOptions)), &save.Options{
		Convert: func(l save.Leftover) bool {
			if l.Path != "Pack.Gold" {
				return false
			}
			pack.Get(l.Entry).Coins = int(l.Value.(int64))
			return true
		},
	})
	require.NoError(t, err)
	me := only(t, srv.World(), hero)
	assert.Equal(t, Place{X: float64(float32(0.123))}, place.GetValue(me))
	assert.Equal(t, -7, pack.Get(me).Coins)
	assert.Equal(t, "rope", pack.Get(me).Items[0].Name)
	assert.Equal(t, 100, health.Get(me).Points)
	assert.Len(t, slices.Collect(ecs.All(srv.World(), place)), 2)
	assert.Equal(t, []save.Loss{
		{"Friend", 1}, {"Keys", 1}, {"Mind", 1}, {"Pack.Best", 1}, {"Pack.Cells", 1}, {"Pack.Items.From", 2}, {"Pack.Made", 1}, {"Pack.Note", 1},
		{"Pack.Tally", 1}, {"Pack.awake", 1}, {"Pack.hunger", 1}, {"Place.Y", 2}, {"Seed", 1}, {"Weather", 1}, {"kind hut", 1},
	}, losses)
}

func TestWhatIsRenamedKeepsItsValuesAndALostKindItsEntities(t *testing.T) {
	type (
		Spot struct{ East, Y float32 }
		Pack struct{ Items []struct{ Label string } }
	)
	m := livedInIsland(t)
	m.Players[0].Leave()
	m.Run(time.Minute)
	place.Get(only(t, m.Server.World(), hut)).X = 5
	pack.SetValue(m.Server.Spawn(nil, pack), annsPack(donburi.Null))
	file := saved(t, m.Server, islandOptions)

	later := ecs.NewGame("island")
	spot, pack := ecs.Component[Spot](later), ecs.Component[Pack](later)
	cabin := ecs.Kind(later, "cabin", ecs.Has(spot), ecs.OutlivesOwner())
	for _, renamesKind := range []bool{true, false} {
		opts := &save.Options{
			Renamed: map[string]string{"kind hut": "cabin", "Place": "Spot", "Place.X": "East", "Pack.Items.Name": "Label"},
		}
		if !renamesKind {
			delete(opts.Renamed, "kind hut")
		}
		m = netsim.NewMatch(t, later, nil)
		losses, err := save.Load(m.Server, bytes.NewReader(file), opts)
		require.NoError(t, err)
		m.Run(time.Minute)
		home := only(t, m.Server.World(), spot)
		assert.EqualValues(t, 5, spot.Get(home).East)
		assert.Equal(t, "rope", pack.Get(only(t, m.Server.World(), pack)).Items[0].Label)
		assert.Equal(t, renamesKind, home.HasComponent(cabin))
		assert.Equal(t, renamesKind, ecs.Owner(home) != ecs.Nobody)
		assert.Equal(t, !renamesKind, slices.Contains(losses, save.Loss{"kind hut", 1}))
	}
}

type (
	// Serial tells the entities of a random world apart.
	Serial  struct{ N int }
	Numbers struct {
		A int8      `net:"min=0,max=5"`
		B float64   `net:"step=1/4"`
		c [3]uint32 //nolint:unused // Fill sets it
	}
	Nested struct {
		List [][]int16
		Map  map[int32]string
		tree *struct{ Leaves []bool } //nolint:unused // Fill sets it
	}
	Text struct {
		S string
		B []byte
	}
)

// randomGame declares, from a seed, some components with some options, and kinds of them. It returns what entities may be given.
func randomGame(seed uint64) (g *ecs.Game, serial *donburi.ComponentType[Serial], choices, kinds []donburi.IComponentType, opts *save.Options) {
	random := rand.New(rand.NewPCG(seed, 0))
	g, opts = ecs.NewGame("random"), new(save.Options)
	serial = ecs.Component[Serial](g)
	options := []ecs.Option{ecs.Latest, ecs.OwnerOnly, ecs.OthersOnly, ecs.Predicted, ecs.ClientAuthoritative, ecs.ClientSimulated, ecs.Interpolated}
	for _, name := range []string{"a", "b", "c", "d", "e", "f"}[:1+random.IntN(6)] {
		option, local := options[random.IntN(len(options))], random.IntN(4) == 0
		declare := []func() donburi.IComponentType{
			func() donburi.IComponentType { return component[Numbers](g, name, option, local) },
			func() donburi.IComponentType { return component[Nested](g, name, option, local) },
			func() donburi.IComponentType { return component[Text](g, name, option, local) },
		}
		c := declare[random.IntN(len(declare))]()
		choices = append(choices, c)
		if local {
			opts.Local = append(opts.Local, c)
		} else {
			kinds = append(kinds, ecs.Kind(g, "with "+name, ecs.Has(c)))
		}
	}
	return g, serial, choices, append(kinds, ecs.Tag(g, "tag")), opts
}

func component[T any](g *ecs.Game, name string, option ecs.Option, local bool) donburi.IComponentType {
	if local {
		return donburi.NewComponentType[T]().SetName(name)
	}
	return ecs.Component[T](g, ecs.Name(name), option)
}

func valueOf(e *donburi.Entry, c donburi.IComponentType) reflect.Value {
	return reflect.NewAt(c.Typ(), e.Component(c)).Elem()
}

func TestARandomWorldOfARandomGameComesBackEqual(t *testing.T) {
	for seed := range shorttest.Count(uint64(200)) {
		var worlds [2]map[int][]any
		var file []byte
		for n := range worlds {
			g, serial, choices, kinds, opts := randomGame(seed)
			srv, err := replication.NewServer(g, ecs.NewWorld(), nil)
			require.NoError(t, err)
			if random := rand.New(rand.NewPCG(seed, 1)); n == 0 {
				for i := range random.IntN(30) {
					e := srv.Spawn(nil, serial, kinds[random.IntN(len(kinds))])
					serial.Get(e).N = i
					for _, c := range choices {
						e.RemoveComponent(c)
						if random.IntN(2) == 0 {
							e.AddComponent(c)
							save.Fill(random, valueOf(e, c))
						}
					}
				}
				file = saved(t, srv, opts)
			} else {
				losses, err := save.Load(srv, bytes.NewReader(file), opts)
				require.NoError(t, err)
				require.Empty(t, losses)
			}

			worlds[n] = map[int][]any{}
			for e := range ecs.All(srv.World(), serial) {
				var values []any
				for i, c := range slices.Concat(choices, kinds) {
					if e.HasComponent(c) {
						values = append(values, i, valueOf(e, c).Interface())
					}
				}
				worlds[n][serial.Get(e).N] = values
			}
		}
		require.Equal(t, worlds[0], worlds[1], "seed %d", seed)
	}
}

func TestMistakesAreNamed(t *testing.T) {
	type (
		Engine struct{ Step func() }
		Ring   struct{ Next *Ring }
		Hunter struct{ Prey *donburi.Entry }
		Typo   struct {
			Secret int `save:"omit"`
		}
	)
	engine, ring, m := donburi.NewComponentType[Engine](), donburi.NewComponentType[Ring](), livedInIsland(t)
	w := m.Server.World()
	r := ring.Get(w.Entry(w.Create(ring)))
	r.Next = r
	for want, opts := range map[string]save.Options{
		`Engine.Step is a func(), which cannot be saved; tag its field save:"-"`: {Local: []donburi.IComponentType{engine}},
		"Ring cannot be saved: its values lie more than 100 deep":                {Local: []donburi.IComponentType{ring}},
		`needs another name than "Place"`:                                        {Local: []donburi.IComponentType{donburi.NewComponentType[Place]()}},
		`Options.SkipFields has "Pack.Goald"`:                                    {SkipFields: []string{"Pack.Goald"}},
		"Hunter.Prey is a donburi.Entry":                                         {Local: []donburi.IComponentType{donburi.NewComponentType[Hunter]()}},
		`Typo.Secret is tagged save:"omit"`:                                      {Local: []donburi.IComponentType{donburi.NewComponentType[Typo]()}},
		"a component that is nil":                                                {SkipEntities: []donburi.IComponentType{nil}},
	} {
		_, err := save.Take(m.Server, &opts)
		assert.ErrorContains(t, err, want)
	}
	file := saved(t, m.Server, &save.Options{Local: []donburi.IComponentType{engine}, SkipFields: []string{"Engine.Step"}})
	_, err := save.Load(m.Server, bytes.NewReader(file), nil)
	assert.ErrorContains(t, err, "straight after NewServer")
	require.NoError(t, m.Server.Close(""))
	_, err = save.Take(m.Server, nil)
	assert.ErrorContains(t, err, "before Close")
}
