package plan_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/internal/ecs/plan"
)

func compile(t *testing.T, g *ecs.Game) *plan.Plan {
	t.Helper()
	p, err := plan.Of(g)
	require.NoError(t, err)
	return p
}

// specOf compiles a game with one component, which declare (ecs.Component or ecs.Input) adds, and returns its spec.
func specOf[T any](t *testing.T, declare func(*ecs.Game, ...ecs.Option) *donburi.ComponentType[T], opts ...ecs.Option) *plan.ComponentSpec {
	t.Helper()
	g := ecs.NewGame("spec")
	declare(g, opts...)
	return compile(t, g).Kinds[0].Specs[0]
}

func TestTicksConvertToTimeAndBack(t *testing.T) {
	p := &plan.Plan{TickRate: 64}
	assert.Equal(t, 16.0, p.Ticks(250*time.Millisecond))
	assert.Equal(t, 23437500*time.Nanosecond, p.Duration(1.5))
	assert.Equal(t, float32(0.015625), p.TickSeconds())
}

func TestSnapshotsAreSpreadOverTicks(t *testing.T) {
	p := &plan.Plan{TickRate: 60, SendRate: 25}
	for snapshot, tick := range []int64{0, 3, 5, 8, 10, 12, 15} {
		assert.Equal(t, tick, p.TickOfSnapshot(int64(snapshot)), "snapshot %d", snapshot)
	}
	for tick, snapshot := range []int64{0, 0, 0, 1, 1, 2, 2, 2, 3, 3, 4, 4, 5} {
		assert.Equal(t, snapshot, p.LastSnapshotAt(int64(tick)), "tick %d", tick)
	}
}

func TestASnapshotIsFirstAvailableAtItsOwnTick(t *testing.T) {
	for _, rates := range [][2]int{{1, 1}, {60, 60}, {60, 7}, {128, 30}, {240, 239}} {
		p := &plan.Plan{TickRate: rates[0], SendRate: rates[1]}
		for snapshot := int64(1); snapshot <= 500; snapshot++ {
			tick := p.TickOfSnapshot(snapshot)
			require.Equal(t, snapshot, p.LastSnapshotAt(tick), "rates %v", rates)
			require.Equal(t, snapshot-1, p.LastSnapshotAt(tick-1), "rates %v", rates)
		}
	}
}

func TestAClientsLimitsGrowWithTheTickRate(t *testing.T) {
	for rate, want := range map[int][2]int64{20: {32, 88}, 60: {32, 248}, 240: {120, 968}} {
		p := &plan.Plan{TickRate: rate}
		assert.Equal(t, want, [2]int64{p.MaxInputLead(), p.MaxPredictionTicks()}, "rate %d", rate)
	}
}

func TestAKindIsFoundByItsTagAndListsEachComponentOnce(t *testing.T) {
	type types = []donburi.IComponentType
	g := ecs.NewGame("kinds")
	alive, brain, camera, label := ecs.Tag(g, "alive"), donburi.NewTag(), donburi.NewTag(), donburi.NewTag()
	tag := ecs.Kind(g, "player", ecs.Has(alive), ecs.ServerHas(brain), ecs.OwnerHas(camera), ecs.OthersHave(label))
	p := compile(t, g)

	kind := p.KindOf(types{brain, alive, tag})
	assert.Equal(t, "player", kind.Name)
	assert.Same(t, p.Kinds[0], p.KindOf(types{brain, alive}))
	assert.Equal(t, plan.Declared{Component: p.Components[0]}, p.Lookup(alive))
	assert.Zero(t, p.Lookup(donburi.NewTag()), "a type that is newer than any in the game")
	for role, local := range map[plan.Role]donburi.IComponentType{plan.ServerRole: brain, plan.Owner: camera, plan.Observer: label} {
		assert.Equal(t, types{tag, alive, local, plan.MetaType}, kind.ComponentsFor(role, types{tag}))
		assert.Equal(t, types{alive, tag, local, plan.MetaType}, kind.ComponentsFor(role, types{alive, tag}))
	}
}
