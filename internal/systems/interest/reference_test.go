package interest_test

import (
	"flag"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/internal/ecs/column"
	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/internal/shorttest"
	"github.com/oyako-net/oyako/internal/systems/hierarchy"
	"github.com/oyako-net/oyako/internal/systems/interest"
	"github.com/oyako-net/oyako/systems"
)

var seeds = flag.Int("seeds", 30, "how many random worlds to compare with the reference")

// The two ways to be near: along the ground with a margin, and in space from further away.
var (
	ranges = [2]struct{ radius, margin float32 }{{radius, margin}, {16, 0.25}}

	game      = ecs.NewGame("reference")
	positions = [2]*donburi.ComponentType[Position]{
		ecs.Component[Position](game, ecs.Name("Flat"), systems.Nearby("X,Y", radius, margin)),
		ecs.Component[Position](game, ecs.Name("Solid"), systems.Nearby("", 16, 0.25)),
	}
	team  = ecs.Component[Team](game, systems.Group("Number"))
	child = ecs.Component[Child](game, systems.Parent("Of"))
)

// world changes at random, and works out each view by the rules of docs/interest.md, from nothing but the view before.
type world struct {
	t       *testing.T
	random  *rand.Rand
	inst    *plan.Instance
	index   *interest.Index
	things  []*thing // by index; nil where it is free
	freed   []int    // the indices whose things have gone since the last snapshot
	players []*observer
	hiding  int // the view rule hides one in so many; 0 for no rule
	tick    int

	extent, speed float32
	ownedShare    float64
}

// thing is one entity.
type thing struct {
	index    int
	entry    *donburi.Entry
	velocity Position
	unread   bool // it has changed since it was last read
}

type observer struct {
	id         uint32
	viewer     *interest.Viewer
	watched    []donburi.Entity
	want, seen map[int]bool
}

func TestViewsMatchAReference(t *testing.T) {
	for seed := range shorttest.Count(*seeds) {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			w := newWorld(t, uint64(seed))
			actions := oneOf(w.random, 0.1, 1, 3)
			for w.tick = range 150 {
				for range int(w.random.ExpFloat64() * actions) {
					w.act()
				}
				w.move()
				w.snapshot()
			}
		})
	}
}

func oneOf[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

func newWorld(t *testing.T, seed uint64) *world {
	p, err := plan.Of(game)
	require.NoError(t, err)
	r := rand.New(rand.NewPCG(seed, 0))
	w := &world{
		t: t, random: r, inst: plan.NewInstance(p, ecs.NewWorld()), hiding: oneOf(r, 0, 0, 5),
		extent: oneOf[float32](r, 15, 30, 80), speed: oneOf[float32](r, 0.02, 0.08, 0.08, 0.2), ownedShare: oneOf(r, 0.02, 0.02, 0.3),
	}
	w.index = interest.NewIndex(w.inst, hierarchy.New(w.inst), 2)
	for id := range uint32(3) {
		w.players = append(w.players, &observer{id: id + 1, viewer: w.index.NewViewer(id + 1), seen: map[int]bool{}})
	}
	for range oneOf(r, 12, 100, 250) {
		w.spawn()
	}
	for i, p := range w.players {
		plan.MetaOf(w.things[i].entry).Owner = p.id
	}
	return w
}

// place returns whole numbers, which put some things right on a radius.
func (w *world) place() Position {
	coordinate := func() float32 { return float32(w.random.IntN(2*int(w.extent)+1)) - w.extent }
	return Position{coordinate(), coordinate(), float32(w.random.IntN(9))}
}

func (w *world) spawn() {
	index := 0
	for index < len(w.things) && (w.things[index] != nil || slices.Contains(w.freed, index)) {
		index++
	}
	if index == len(w.things) {
		w.things = append(w.things, nil)
	}
	w.inst.ReserveArchetypes()
	th := &thing{index: index, entry: w.inst.World.Entry(w.inst.World.Create(plan.MetaType)), unread: true}
	w.things[index] = th
	m := plan.MetaOf(th.entry)
	m.ID, m.SpawnKey = 1<<plan.IndexBits|uint32(index), oneOf[uint32](w.random, 0, 0, 0, 7)
	if w.random.Float64() < w.ownedShare {
		m.Owner = oneOf(w.random, w.players...).id
	}
	if w.random.IntN(3) > 0 {
		speed := func() float32 { return (2*w.random.Float32() - 1) * w.speed }
		th.velocity = Position{speed(), speed(), speed()}
	}
	donburi.Add(th.entry, positions[oneOf(w.random, 0, 0, 1)], new(w.place()))
	for w.random.IntN(3) == 0 {
		w.alter(th)
	}
}

func (w *world) pick() *thing {
	for {
		if th := oneOf(w.random, oneOf(w.random, w.things, w.things[:12])...); th != nil {
			return th
		}
	}
}

// alter adds, writes or removes one component.
func (w *world) alter(th *thing) {
	th.unread = true
	switch e := th.entry; w.random.IntN(10) {
	case 0, 1:
		donburi.Add(e, oneOf(w.random, positions[:]...), new(w.place()))
	case 2, 3:
		donburi.Add(e, team, &Team{w.random.IntN(8)})
	case 4, 5:
		if other := oneOf(w.random, w.things[:min(len(w.things), 20)]...); other != nil {
			donburi.Add(e, child, &Child{other.entry.Entity()})
		}
	case 6:
		if w.random.IntN(3) == 0 {
			e.AddComponent(systems.Global)
		}
	default:
		e.RemoveComponent(oneOf[donburi.IComponentType](w.random, positions[0], positions[1], team, child, child, systems.Global))
	}
}

func (w *world) act() {
	th, p := w.pick(), oneOf(w.random, w.players...)
	switch n := w.random.IntN(100); {
	case n < 15:
		w.spawn()
	case n < 28 && w.inst.World.Len() > 10:
		th.entry.Remove()
		w.things[th.index] = nil
		w.freed = append(w.freed, th.index)
	case n < 38:
		plan.MetaOf(th.entry).Owner = oneOf(w.random, 0, 0, p.id)
	case n < 44:
		p.watched = oneOf(w.random, nil, []donburi.Entity{th.entry.Entity()})
	case n < 46:
		w.hiding = oneOf(w.random, 0, 2, 9)
	case n < 48:
		p.viewer.Reset()
	case n < 50:
		odd := oneOf(w.random, float32(math.NaN()), float32(math.Inf(1)), -1e30, 1e12)
		donburi.Add(th.entry, oneOf(w.random, positions[:]...), oneOf(w.random, &Position{X: odd}, &Position{Z: odd}))
		th.unread = true
	default:
		w.alter(th)
	}
}

func (w *world) move() {
	for _, th := range w.things {
		for _, c := range positions {
			if th != nil && th.velocity != (Position{}) && th.entry.HasComponent(c) {
				p := c.Get(th.entry)
				p.X, p.Y, p.Z = p.X+th.velocity.X, p.Y+th.velocity.Y, p.Z+th.velocity.Z
				th.unread = true
			}
		}
	}
}

// snapshot reads the things that have changed, and some others, and checks the view of each player that does not miss it.
func (w *world) snapshot() {
	w.index.Begin()
	for _, th := range w.things {
		if th == nil {
			continue
		}
		if th.unread || w.random.IntN(4) == 0 {
			w.index.Read(column.Archetype(th.entry), column.Row(th.entry), []uint32{uint32(th.index)})
		}
		th.unread = false
		if m := plan.MetaOf(th.entry); m.Owner != 0 {
			w.players[m.Owner-1].viewer.Own(uint32(th.index), m.SpawnKey != 0)
		}
	}
	for _, index := range w.freed {
		w.index.Remove(uint32(index))
	}
	w.freed = nil
	w.index.End()

	for _, p := range w.players {
		if w.random.IntN(60) == 0 {
			continue
		}
		p.viewer.Watch(p.watched)
		if w.hiding > 0 {
			interest.Ask(p.viewer, w.rule, p)
		}
		apply(w.t, p.seen, p.viewer.Select(w.random.IntN(2)))
		p.want = w.reference(p)
		if !maps.Equal(p.want, p.seen) {
			require.Equal(w.t, slices.Sorted(maps.Keys(p.want)), slices.Sorted(maps.Keys(p.seen)), "tick %d, player %d", w.tick, p.id)
		}
	}
}

func indexOf(e *donburi.Entry) int { return int(plan.Index(plan.MetaOf(e).ID)) }

func (w *world) rule(p *observer, e *donburi.Entry) bool {
	return (indexOf(e)+int(p.id)+w.tick/7)%w.hiding != 0
}

func (w *world) rootOf(e *donburi.Entry) *donburi.Entry {
	top := e
	for range 64 {
		if !top.HasComponent(child) || !w.inst.World.Valid(child.Get(top).Of) {
			return top
		}
		top = w.inst.World.Entry(child.Get(top).Of)
	}
	return e
}

// positionsOf returns an entity's positions, in the order of its components.
func positionsOf(e *donburi.Entry) (all []Position) {
	for _, c := range e.Archetype().ComponentTypes() {
		switch c {
		case positions[0]:
			all = append(all, Position{X: positions[0].Get(e).X, Y: positions[0].Get(e).Y})
		case positions[1]:
			all = append(all, positions[1].GetValue(e))
		}
	}
	return all
}

func (w *world) reference(p *observer) map[int]bool {
	var viewpoints []Position
	teams, required, global := map[Team]bool{}, map[*donburi.Entry]bool{}, map[*donburi.Entry]bool{}
	things := slices.DeleteFunc(slices.Clone(w.things), func(th *thing) bool { return th == nil })
	for _, th := range things {
		e, m := th.entry, plan.MetaOf(th.entry)
		owned, watched := m.Owner == p.id, slices.Contains(p.watched, e.Entity())
		if owned || watched {
			required[w.rootOf(e)] = true
		}
		if owned && m.SpawnKey == 0 {
			viewpoints = append(viewpoints, positionsOf(e)...)
		}
		if at := positionsOf(e); watched && len(at) > 0 {
			viewpoints = append(viewpoints, at[len(at)-1])
		}
		if owned && e.HasComponent(team) {
			teams[team.GetValue(e)] = true
		}
		if e.HasComponent(systems.Global) {
			global[w.rootOf(e)] = true
		}
	}
	view := map[int]bool{}
	for _, th := range things {
		root := w.rootOf(th.entry)
		grouped := root.HasComponent(team)
		passes := global[root] || !grouped && len(positionsOf(root)) == 0 || grouped && teams[team.GetValue(root)] ||
			isNear(root, viewpoints, p.want[indexOf(root)])
		if required[root] || passes && (w.hiding == 0 || w.rule(p, root)) {
			view[th.index] = true
		}
	}
	return view
}

func isNear(e *donburi.Entry, viewpoints []Position, wasVisible bool) bool {
	for i, c := range positions {
		if !e.HasComponent(c) {
			continue
		}
		at, limit := c.GetValue(e), ranges[i].radius
		if wasVisible {
			limit += ranges[i].margin
		}
		for _, from := range viewpoints {
			x, y, z := at.X-from.X, at.Y-from.Y, at.Z-from.Z
			if i == 0 {
				z = 0
			}
			if x*x+y*y+z*z <= limit*limit {
				return true
			}
		}
	}
	return false
}
