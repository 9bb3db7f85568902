package replication_test

import (
	"flag"
	"fmt"
	"hash/crc32"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/netsim"
)

var modelSeeds = flag.Int("seeds", 6, "how many random histories to compare with the model")

func TestRandomHistoriesMatchAModel(t *testing.T) {
	seeds := *modelSeeds
	if testing.Short() {
		seeds = 1
	}
	for seed := range seeds {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			m := newModel(t, uint64(seed))
			for range 4 {
				m.Network.SetConditions(m.weather())
				for range 150 {
					m.act()
					m.Run(time.Duration(m.random.ExpFloat64() * float64(15*time.Millisecond)))
				}
				m.compare()
			}
		})
	}
}

// model keeps in plain maps what it has done to a match, and knows nothing of how that travels.
type model struct {
	*netsim.Match
	t      *testing.T
	random *rand.Rand
	clock  int32 // counts names and writes
	things map[int32]*thing
	hidden map[sighting]bool
}

type thing struct {
	entry  *donburi.Entry
	owner  ecs.PeerID
	values map[donburi.IComponentType]any
	// Since the last comparison: its owner has written its aim; it was handed over with the aim as it stood.
	aimed, handed bool
}

type sighting struct {
	peer ecs.PeerID
	name int32
}

var modelled = []donburi.IComponentType{ySpot, yText, yLink, yHand, yAim, yScore, yAhead, ySecret, yMask, yFlag, yKeys}

func newModel(t *testing.T, seed uint64) *model {
	m := &model{t: t, random: rand.New(rand.NewPCG(seed, 1)), things: map[int32]*thing{}, hidden: map[sighting]bool{}}
	budget := oneOf(m.random, 0, 0, 6<<10, 30<<10)
	m.Match = netsim.NewMatch(t, yardGame, &netsim.Options{Seed: seed, Server: &replication.ServerOptions{Budget: budget}})
	if m.random.IntN(4) > 0 {
		m.Server.SetView(func(p *replication.Peer, e *donburi.Entry) bool { return !m.hidden[sighting{p.ID(), yName.Get(e).N}] })
	} else {
		m.hidden = nil
	}
	m.Server.OnLeave(func(p *replication.Peer, _ error) {
		maps.DeleteFunc(m.things, func(_ int32, th *thing) bool { return th.owner == p.ID() })
	})
	for range oneOf(m.random, 3, 10, 80) {
		m.spawn()
	}
	m.join()
	m.join()
	return m
}

func oneOf[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

// picture is entities by name, and for each its owner and its components as text.
type picture map[int32]map[string]string

// expected returns what a player should have, or with Nobody the server.
func (m *model) expected(viewer ecs.PeerID) picture {
	sees := func(name int32) bool {
		th := m.things[name]
		return th != nil && (th.owner == viewer || !m.hidden[sighting{viewer, name}])
	}
	all := picture{}
	for name, th := range m.things {
		if !sees(name) {
			continue
		}
		owner, other := viewer == ecs.Nobody || viewer == th.owner, viewer == ecs.Nobody || viewer != th.owner
		all[name] = map[string]string{"owner": fmt.Sprint(th.owner)}
		for c, value := range th.values {
			if (c == ySecret || c == yKeys) && !owner || c == yMask && !other {
				continue
			}
			switch v := value.(type) {
			case yardHand:
				if !owner {
					v.Cards = 0
				} else if !other {
					v.Bluff = 0
				}
				value = v
			case yardLink:
				value = []any{v.Stamped, v.Name, sees(v.Name)}
			}
			all[name][modelName(c)] = modelText(value)
		}
	}
	return all
}

func pictureOf(w donburi.World) picture {
	all := picture{}
	for _, e := range entriesWith(w, yName) {
		has := map[string]string{"owner": fmt.Sprint(ecs.Owner(e))}
		for _, c := range modelled {
			if !e.HasComponent(c) {
				continue
			}
			value := readValue(e, c)
			if v, ok := value.(yardLink); ok {
				_, resolves := ecs.Entry(w, v.To)
				value = []any{v.Stamped, v.Name, resolves}
			}
			has[modelName(c)] = modelText(value)
		}
		if all[yName.Get(e).N] != nil {
			has["copies"] = "several"
		}
		all[yName.Get(e).N] = has
	}
	return all
}

func modelName(c donburi.IComponentType) string {
	return []string{"spot", "text", "link", "hand", "aim", "score", "ahead", "secret", "mask", "flag", "keys"}[slices.Index(modelled, c)]
}

func modelText(value any) string {
	switch v := value.(type) {
	case yardText:
		return fmt.Sprint(v.Stamped, v.Line, len(v.Data), crc32.ChecksumIEEE(v.Data))
	case yardAim:
		return fmt.Sprint(v.Era, v.Stamped, len(v.Data), crc32.ChecksumIEEE(v.Data))
	}
	return fmt.Sprint(value)
}

// differences lists where any side departs from the model.
func (m *model) differences() (lines []string) {
	check := func(viewer ecs.PeerID, w donburi.World) {
		want, got := m.expected(viewer), pictureOf(w)
		either := maps.Clone(want)
		maps.Copy(either, got)
		for name := range either {
			if !maps.Equal(want[name], got[name]) {
				lines = append(lines, fmt.Sprintf("peer %d, entity %d: %v, not %v", viewer, name, got[name], want[name]))
			}
		}
	}
	check(ecs.Nobody, m.Server.World())
	for _, p := range m.Players {
		if p.ID() == ecs.Nobody {
			return append(lines, "a player has not been admitted")
		}
		check(p.ID(), p.World())
	}
	return lines
}

// compare waits, under the faults as they are, until every side has agreed with the model for a while.
func (m *model) compare() {
	for began, agreed := m.Elapsed(), 0; agreed < 3; agreed++ {
		m.Run(700 * time.Millisecond)
		if lines := m.differences(); len(lines) > 0 {
			if agreed = -1; m.Elapsed()-began > time.Minute {
				m.t.Fatal(strings.Join(lines[:min(len(lines), 5)], "\n"))
			}
		}
	}
	for _, th := range m.things {
		th.aimed, th.handed = false, false
	}
}
