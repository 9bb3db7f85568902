package replication_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/internal/shorttest"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/netsim"
)

type (
	stored struct {
		Type, Count int
		Wear        float32
	}
	collections struct {
		Items []stored
		Names []string
		Stock map[string]int
		Bytes []byte `net:"maxlen=100000"`
		Cells [65536]uint8
		Small [4096]int16
	}
	largeArray struct{ Tiles [300][300]uint16 }
)

func filledCollections() (c collections) {
	random := rand.New(rand.NewPCG(1, 2))
	c.Stock, c.Bytes = map[string]int{}, make([]byte, 64<<10)
	for i := range 40 {
		c.Items = append(c.Items, stored{random.IntN(500), random.IntN(50), random.Float32()})
		c.Names = append(c.Names, fmt.Sprint("a rather long name, which is number ", i, " and has the code ", random.Uint64()))
	}
	for i := range 100 {
		c.Stock[fmt.Sprint("ore", i)] = i
	}
	for i := range c.Cells {
		c.Cells[i], c.Bytes[i] = uint8(random.IntN(4)), uint8(random.Uint32())
	}
	return c
}

var collectionEdits = map[string]func(*collections){
	"append":               func(c *collections) { c.Items = append(c.Items, stored{7, 1, 0.5}) },
	"change two":           func(c *collections) { c.Items[2].Count, c.Items[35].Type = 300, c.Items[35].Type+1 },
	"insert at the front":  func(c *collections) { c.Items = slices.Insert(c.Items, 0, stored{7, 1, 0.5}) },
	"remove in the middle": func(c *collections) { c.Items = slices.Delete(c.Items, 20, 21) },
	"swap two":             func(c *collections) { c.Items[3], c.Items[33] = c.Items[33], c.Items[3] },
	"swap two long ones":   func(c *collections) { c.Names[3], c.Names[33] = c.Names[33], c.Names[3] },
	"change two entries":   func(c *collections) { c.Stock["ore10"]++; c.Stock["ore90"] += 1000 },
	"add and delete":       func(c *collections) { c.Stock["gem"]++; delete(c.Stock, "ore50") },
	"two far cells":        func(c *collections) { c.Cells[1000]++; c.Cells[62_000]++ },
	"two far bytes":        func(c *collections) { c.Bytes[10]++; c.Bytes[60_000]++ },
	"two far numbers":      func(c *collections) { c.Small[3]++; c.Small[3900]++ },
}

// editBytes returns the payload that an edit adds to a second of a perfect network.
func editBytes(m *netsim.Match, traffic func() replication.Traffic, edit func()) int64 {
	second := func() int64 {
		before := traffic().Payload
		m.Run(time.Second)
		return traffic().Payload - before
	}
	idle := second()
	edit()
	return second() - idle
}

func TestAnEditOfACollectionCostsLittle(t *testing.T) {
	for name, options := range shorttest.Named(map[string][]ecs.Option{"observed": nil, "predicted": {ecs.Predicted}}) {
		game := ecs.NewGame("collections")
		held := ecs.Component[collections](game, options...)
		m := netsim.NewMatch(t, game, nil)
		p := m.Join(nil)
		m.Run(time.Second)
		e := m.Server.Spawn(p.Peer(), held)
		held.SetValue(e, filledCollections())
		m.Run(5 * time.Second)
		for _, edit := range shorttest.Cases(slices.Sorted(maps.Keys(collectionEdits))) {
			apply := collectionEdits[edit]
			cost := editBytes(m, func() replication.Traffic { return p.Stats().Received }, func() { apply(held.Get(e)) })
			t.Log(name, edit, cost)
			assert.LessOrEqual(t, cost, int64(64), "%s, %s", name, edit)
		}
		m.Converge()
	}
}

func TestAClientsEditOfACollectionCostsLittle(t *testing.T) {
	game := ecs.NewGame("collections")
	held := ecs.Component[collections](game, ecs.ClientAuthoritative)
	m := netsim.NewMatch(t, game, nil)
	p := m.Join(nil)
	m.Run(time.Second)
	e := m.Server.Spawn(p.Peer(), held)
	held.SetValue(e, filledCollections())
	m.Run(5 * time.Second)
	own, _ := p.Replica(e)
	for _, edit := range shorttest.Cases(slices.Sorted(maps.Keys(collectionEdits))) {
		apply := collectionEdits[edit]
		cost := editBytes(m, func() replication.Traffic { return p.Stats().Sent }, func() { apply(held.Get(own)) })
		t.Log(edit, cost)
		assert.LessOrEqual(t, cost, int64(64), edit)
		require.Equal(t, held.Get(own), held.Get(e))
	}
}

func TestAnArrayOfMoreNumbersThanARowHoldsTravelsByItsEdits(t *testing.T) {
	game := ecs.NewGame("tiles")
	tiles := ecs.Component[largeArray](game)
	m := netsim.NewMatch(t, game, nil)
	p, e := m.Join(nil), m.Server.Spawn(nil, tiles)
	m.Run(3 * time.Second)
	cost := editBytes(m, func() replication.Traffic { return p.Stats().Received }, func() {
		tiles.Get(e).Tiles[1][2], tiles.Get(e).Tiles[290][7] = 9, 60_000
	})
	assert.LessOrEqual(t, cost, int64(64))
	m.Converge()
}

func TestAByteThatChangesInEveryTickCostsLittleAlsoUnderLoss(t *testing.T) {
	for limit, conditions := range map[int64]netsim.Conditions{16: {}, 64: {RTT: 100 * time.Millisecond, Loss: 0.1}} {
		game, random := ecs.NewGame("bytes"), rand.New(rand.NewPCG(1, 2))
		held := ecs.Component[struct{ Bytes []byte }](game, ecs.Name("Bytes"))
		editing := false
		game.AddServerSystem(func(tick *ecs.Tick) {
			for e := range tick.Each(held) {
				if editing {
					held.Get(e).Bytes[random.IntN(64<<10)]++
				}
			}
		})
		m := netsim.NewMatch(t, game, &netsim.Options{Conditions: conditions, Seed: 1})
		p := m.Join(nil)
		held.Get(m.Server.Spawn(nil, held)).Bytes = filledCollections().Bytes
		m.Run(5 * time.Second)
		perEdit := editBytes(m, func() replication.Traffic { return p.Stats().Received }, func() { editing = true }) / 60
		t.Logf("%d bytes for each edit at %.0f%% loss", perEdit, 100*conditions.Loss)
		assert.LessOrEqual(t, perEdit, limit)
		editing = false
		m.Converge()
	}
}

// The rests between the edits are of every length, so that baselines fall on every place in the rings, and some outages outlast them.
func TestAClientsEditsArriveOnABadNetwork(t *testing.T) {
	type canvas struct{ Bytes []byte }
	game, random := ecs.NewGame("canvas"), rand.New(rand.NewPCG(1, 2))
	held := ecs.Component[canvas](game, ecs.ClientAuthoritative)
	m := netsim.NewMatch(t, game, &netsim.Options{Conditions: netsim.Conditions{RTT: 150 * time.Millisecond, Jitter: 20 * time.Millisecond, Loss: 0.1}, Seed: 1})
	p := m.Join(nil)
	m.Run(time.Second)
	e := m.Server.Spawn(p.Peer(), held)
	held.Get(e).Bytes = filledCollections().Bytes[:16_000]
	m.Run(3 * time.Second)
	own, _ := p.Replica(e)
	before := p.Stats().Sent.Payload
	edits := shorttest.Count(150)
	for edit := range edits {
		size := 1
		switch edit % 25 {
		case 7:
			size = 2000
		case 14:
			p.Conn.Outage(4 * time.Second)
		}
		for i, at := 0, random.IntN(14_000); i < size; i++ {
			held.Get(own).Bytes[at+i]++
		}
		m.Until(func() bool { return slices.Equal(held.Get(e).Bytes, held.Get(own).Bytes) })
		m.Run(time.Duration(random.IntN(8000)) * time.Millisecond)
	}
	assert.Zero(t, p.Peer().Stats().Overruled)
	assert.Less(t, (p.Stats().Sent.Payload-before)/int64(edits), int64(4000), "a quarter of the whole, with the acks of 4 s")
}
