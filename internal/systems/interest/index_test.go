package interest_test

import (
	"maps"
	"math"
	"math/bits"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/internal/ecs/column"
	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/internal/systems/hierarchy"
	"github.com/oyako-net/oyako/internal/systems/interest"
	"github.com/oyako-net/oyako/systems"
)

const (
	radius, margin = 10, 2
	nobody, player = 0, 1 // owners
)

type (
	Position struct{ X, Y, Z float32 }
	Team     struct{ Number int }
	Child    struct{ Of donburi.Entity }
)

// server has one viewer. Its entities are identified by their index in entries.
type server struct {
	t        *testing.T
	inst     *plan.Instance
	index    *interest.Index
	viewer   *interest.Viewer
	position *donburi.ComponentType[Position]
	team     *donburi.ComponentType[Team]
	child    *donburi.ComponentType[Child]
	entries  []*donburi.Entry
	rule     func(*donburi.Entry) bool
	seen     map[int]bool
}

func newServer(t *testing.T) *server {
	return newServerWith(t, systems.Nearby("X,Y", radius, margin))
}

func newServerWith(t *testing.T, nearby ecs.Option) *server {
	game := ecs.NewGame("interest")
	s := &server{
		t: t, seen: map[int]bool{},
		position: ecs.Component[Position](game, nearby),
		team:     ecs.Component[Team](game, systems.Group("Number"), systems.Importance(8)),
		child:    ecs.Component[Child](game, systems.Parent("Of")),
	}
	p, err := plan.Of(game)
	require.NoError(t, err)
	s.inst = plan.NewInstance(p, ecs.NewWorld())
	s.index = interest.NewIndex(s.inst, hierarchy.New(s.inst), 1)
	s.viewer = s.index.NewViewer(player)
	return s
}

// spawn creates an entity from values of Position, Team and Child, and from tags.
func (s *server) spawn(owner uint32, components ...any) int {
	s.inst.ReserveArchetypes()
	e := s.inst.World.Entry(s.inst.World.Create(plan.MetaType))
	*plan.MetaOf(e) = plan.Meta{ID: 1<<plan.IndexBits | uint32(len(s.entries)), Owner: owner}
	for _, c := range components {
		switch c := c.(type) {
		case Position:
			donburi.Add(e, s.position, &c)
		case Team:
			donburi.Add(e, s.team, &c)
		case Child:
			donburi.Add(e, s.child, &c)
		case donburi.IComponentType:
			e.AddComponent(c)
		}
	}
	s.entries = append(s.entries, e)
	return len(s.entries) - 1
}

func (s *server) childOf(parent int) Child { return Child{s.entries[parent].Entity()} }

// view takes a snapshot, and returns the entities that the player is sent, in order.
func (s *server) view(watched ...donburi.Entity) (indices []int) {
	s.index.Begin()
	for i, e := range s.entries {
		if e.HasComponent(ecs.Local) {
			continue
		}
		s.index.Read(column.Archetype(e), column.Row(e), []uint32{uint32(i)})
		if m := plan.MetaOf(e); m.Owner == player {
			s.viewer.Own(uint32(i), m.SpawnKey != 0)
		}
	}
	s.index.End()
	s.viewer.Watch(watched)
	if s.rule != nil {
		interest.Ask(s.viewer, func(_ int, e *donburi.Entry) bool { return s.rule(e) }, player)
	}
	apply(s.t, s.seen, s.viewer.Select(0))
	return slices.Sorted(maps.Keys(s.seen))
}

// apply changes a view, and checks that the change is in order and says nothing needless.
func apply(t *testing.T, view map[int]bool, change plan.ViewChange) {
	each := func(masks []plan.VisibleMask, do func(index int)) {
		for i, mask := range masks {
			require.True(t, mask.Bits != 0 && (i == 0 || masks[i-1].Block < mask.Block))
			for rest := mask.Bits; rest != 0; rest &= rest - 1 {
				do(64*mask.Block + bits.TrailingZeros64(rest))
			}
		}
	}
	if change.Whole {
		clear(view)
		change.Left = nil
	}
	each(change.Entered, func(index int) { require.False(t, view[index], "%d is in view already", index) })
	each(change.Left, func(index int) {
		require.True(t, view[index], "%d is not in view", index)
		delete(view, index)
	})
	each(change.Entered, func(index int) { view[index] = true })
}

func TestEntityEntersAtTheRadiusAndLeavesBeyondTheMargin(t *testing.T) {
	s := newServer(t)
	s.spawn(player, Position{})
	other := s.spawn(nobody, Position{})
	for i, step := range []struct {
		x       float32
		visible bool
	}{{10.5, false}, {10, true}, {12, true}, {12.5, false}, {11, false}, {-10, true}} {
		s.position.SetValue(s.entries[other], Position{X: step.x, Z: 1000})
		assert.Equal(t, step.visible, slices.Contains(s.view(), other), "step %d, at %v", i, step.x)
	}
}

func TestInfiniteMarginKeepsWhatHasBeenSeen(t *testing.T) {
	s := newServerWith(t, systems.Nearby("X,Y", radius, math.Inf(1)))
	mine, other := s.spawn(player, Position{}), s.spawn(nobody, Position{X: 5})
	for range 200 {
		s.spawn(nobody, Position{X: 500})
	}
	assert.Equal(t, []int{mine, other}, s.view())
	s.position.SetValue(s.entries[other], Position{X: -1e9})
	assert.Equal(t, []int{mine, other}, s.view())

	s.entries[other].RemoveComponent(s.position)
	donburi.Add(s.entries[other], s.team, &Team{1})
	assert.Equal(t, []int{mine}, s.view(), "it has no position any more")
}

func TestPlayerSeesFromWhatItWatchesButNotFromWhatItSpawned(t *testing.T) {
	s := newServer(t)
	bullet, target := s.spawn(player, Position{X: 100}), s.spawn(nobody, Position{X: 101})
	plan.MetaOf(s.entries[bullet]).SpawnKey = 7
	camera, nearCamera := s.spawn(nobody, Position{X: 200}), s.spawn(nobody, Position{X: 201})

	assert.Equal(t, []int{bullet}, s.view(), "not the target, %d", target)
	assert.Equal(t, []int{bullet, camera, nearCamera}, s.view(s.entries[camera].Entity()))
}

func TestGroupsAndEntitiesWithoutRules(t *testing.T) {
	s := newServer(t)
	mine, ally, enemy := s.spawn(player, Team{1}), s.spawn(nobody, Team{1}), s.spawn(nobody, Team{2})
	plain, global := s.spawn(nobody), s.spawn(nobody, Team{3}, systems.Global)
	s.spawn(nobody, ecs.Local)

	assert.Equal(t, []int{mine, ally, plain, global}, s.view())
	s.team.SetValue(s.entries[mine], Team{2})
	assert.Equal(t, []int{mine, enemy, plain, global}, s.view())
}

func TestRootDecidesForItsFamily(t *testing.T) {
	s := newServer(t)
	mine, root := s.spawn(player, Position{}), s.spawn(nobody, Position{X: 100})
	child := s.spawn(nobody, Position{X: 1}, s.childOf(root))
	grandchild := s.spawn(nobody, Position{X: 200}, s.childOf(child))

	assert.Equal(t, []int{mine}, s.view())
	s.position.SetValue(s.entries[root], Position{X: 5})
	assert.Equal(t, []int{mine, root, child, grandchild}, s.view())

	s.child.SetValue(s.entries[child], s.childOf(grandchild))
	assert.Equal(t, []int{mine, root, child}, s.view(), "a cycle is no family")
}

func TestOwnOrGlobalChildShowsItsFamily(t *testing.T) {
	s := newServer(t)
	first, second := s.spawn(nobody, Team{1}), s.spawn(nobody, Team{2})
	mine, global := s.spawn(player, s.childOf(first)), s.spawn(nobody, s.childOf(second), systems.Global)
	assert.Equal(t, []int{first, second, mine, global}, s.view())
}

func TestRuleIsAskedAboutRootsAndCannotHideOwnEntities(t *testing.T) {
	s := newServer(t)
	mine, hidden, shown := s.spawn(player), s.spawn(nobody), s.spawn(nobody)
	s.spawn(nobody, s.childOf(hidden))
	child := s.spawn(nobody, s.childOf(shown))
	s.rule = func(e *donburi.Entry) bool { return e.Entity() == s.entries[shown].Entity() }
	assert.Equal(t, []int{mine, shown, child}, s.view())
}

func TestWeightFallsToAQuarterAtTheRadius(t *testing.T) {
	s := newServer(t)
	s.spawn(player, Position{})
	edge := s.spawn(nobody, Position{X: 6, Y: 8})
	want := map[int]float32{
		edge:                             0.25,
		s.spawn(nobody, Position{}):      1,
		s.spawn(nobody, Position{Y: 5}):  0.4,
		s.spawn(nobody, Position{X: 50}): 0.25,
		s.spawn(nobody, Team{}):          8,
	}
	want[s.spawn(nobody, Team{}, s.childOf(edge))] = 2
	s.view()
	for index, weight := range want {
		assert.Equal(t, weight, s.viewer.Weight(uint32(index)), "entity %d", index)
	}
}
