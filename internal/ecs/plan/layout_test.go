package plan_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/internal/codec/delta"
	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/systems"
)

// Item takes one lane of 8 bits and one blob of up to 10 bytes.
type Item struct {
	Count uint8
	Label string `net:"maxlen=10"`
}

var simulate = systems.Simulate(func(*Item, float32) {}, 1)

// placement is where a member lies in a layout.
type placement struct {
	name                  string
	usage                 plan.Usage
	stampLane, lane, blob int
}

// mixedPlan has a component of each authority and audience. The names put them in the order of declaration.
func mixedPlan(t *testing.T) *plan.Plan {
	g := ecs.NewGame("layouts")
	ecs.Component[Item](g, ecs.Name("0 server"))
	ecs.Component[Item](g, ecs.Name("1 client"), ecs.ClientAuthoritative)
	ecs.Input[Item](g, ecs.Name("2 input"))
	ecs.Component[Item](g, ecs.Name("3 simulated"), ecs.ClientSimulated)
	ecs.Component[Item](g, ecs.Name("4 dead-reckoned"), ecs.ClientSimulated, simulate)
	ecs.Component[Item](g, ecs.Name("5 owner only"), ecs.OwnerOnly)
	ecs.Component[Item](g, ecs.Name("6 others only"), ecs.OthersOnly)
	ecs.Component[Item](g, ecs.Name("7 simulated"), ecs.ClientSimulated)
	return compile(t, g)
}

func laneBits(c plan.Columns) (bits []int) {
	for _, lane := range c.Lanes {
		bits = append(bits, int(lane.Bits))
	}
	return bits
}

func TestEachRoleHasItsOwnLayout(t *testing.T) {
	kind := mixedPlan(t).Kinds[0]
	for role, want := range map[plan.Role]struct {
		members []placement
		bits    []int
	}{
		plan.Owner: {[]placement{
			{name: "0 server", usage: plan.Received},
			{name: "1 client", usage: plan.OwnerWritten, stampLane: 1, lane: 2, blob: 1},
			{name: "2 input", usage: plan.OwnerInput, stampLane: 3},
			{name: "3 simulated", usage: plan.InitialOnly, lane: 1},
			{name: "4 dead-reckoned", usage: plan.Received, stampLane: 4, lane: 5, blob: 2},
			{name: "5 owner only", usage: plan.Received, lane: 6, blob: 3},
			{name: "7 simulated", usage: plan.InitialOnly, stampLane: 2, lane: 3, blob: 1},
		}, []int{8, 32, 8, 32, 32, 8, 8}},
		plan.Observer: {[]placement{
			{name: "0 server", usage: plan.Received},
			{name: "1 client", usage: plan.Received, lane: 1, blob: 1},
			{name: "3 simulated", usage: plan.InitialOnly, lane: 1},
			{name: "4 dead-reckoned", usage: plan.Received, stampLane: 2, lane: 3, blob: 2},
			{name: "6 others only", usage: plan.Received, lane: 4, blob: 3},
			{name: "7 simulated", usage: plan.InitialOnly, stampLane: 2, lane: 3, blob: 1},
		}, []int{8, 8, 32, 8, 8}},
	} {
		l := plan.NewLayout(kind, role, []int{0, 1, 2, 3, 4, 5, 6, 7})
		var members []placement
		for _, m := range l.Members {
			members = append(members, placement{m.Name, m.Usage, m.StampLane, m.Lane, m.Blob})
			assert.Equal(t, m.Usage == plan.OwnerInput, m.Schema == nil, m.Name)
		}
		assert.Equal(t, want.members, members, "role %d", role)
		assert.Equal(t, want.bits, laneBits(l.Row), "role %d", role)
		assert.Equal(t, []int{10, 10, 10, 10}, l.Row.BlobLimits, "role %d", role)
		assert.Equal(t, []int{32, 8, 32, 8}, laneBits(l.Initial), "role %d", role)
		assert.Equal(t, []int{10, 10}, l.Initial.BlobLimits, "role %d", role)
	}
}

func TestAMemberFindsItsPartOfARow(t *testing.T) {
	p := mixedPlan(t)
	l := plan.NewLayout(p.Kinds[0], plan.Owner, []int{0, 1, 5, 6})
	row := delta.Row{Lanes: []uint32{10, 11, 12, 13}, Blobs: []string{"a", "b", "c"}}
	client := l.Find(p.Components[1])
	require.NotNil(t, client)
	assert.Equal(t, delta.Row{Lanes: []uint32{12}, Blobs: []string{"b"}}, client.RowIn(row))
	assert.Nil(t, l.Find(p.Components[2]), "the entity does not have it")
	assert.Nil(t, l.Find(p.Components[6]), "the owner is not sent it")
}

func TestARoleGetsLanesOnlyForItsOwnFields(t *testing.T) {
	type Stats struct {
		Level uint8
		Gold  uint16 `net:"owner"`
		Title uint32 `net:"others"`
	}
	kind := &plan.Kind{Specs: []*plan.ComponentSpec{specOf(t, ecs.Component[Stats])}}
	assert.Equal(t, []int{8, 16}, laneBits(plan.NewLayout(kind, plan.Owner, []int{0}).Row))
	assert.Equal(t, []int{8, 32}, laneBits(plan.NewLayout(kind, plan.Observer, []int{0}).Row))
}

func flagsOf(l *plan.Layout) (set []string) {
	for name, flag := range map[string]bool{
		"predicted": l.Predicted, "owner writes": l.OwnerWrites, "dead-reckoned": l.DeadReckoned, "interpolated": l.Interpolated,
		"smoothed": l.Smoothed, "lag-compensated": l.LagCompensated, "references": l.HasReferences,
	} {
		if flag {
			set = append(set, name)
		}
	}
	return set
}

func TestLayoutFlagsFollowFromOptionsAndRole(t *testing.T) {
	type flags = []string
	type Target struct {
		Enemy donburi.Entity `net:"owner"`
	}
	item := func(opts ...ecs.Option) *plan.ComponentSpec { return specOf(t, ecs.Component[Item], opts...) }
	inPast := flags{"interpolated", "smoothed"}
	both := func(f ...string) [2]flags { return [2]flags{f, f} }
	tag := specOf(t, ecs.Component[struct{}], ecs.Name("tag"))
	for name, c := range map[string]struct {
		spec *plan.ComponentSpec
		want [2]flags // for an observer, and for the owner
	}{
		"default":         {item(), both(inPast...)},
		"no fields":       {tag, both()},
		"latest":          {item(ecs.Latest), both()},
		"smooth":          {item(systems.Smooth(time.Second)), both("smoothed")},
		"predicted":       {item(ecs.Predicted), [2]flags{inPast, {"predicted", "smoothed"}}},
		"client":          {item(ecs.ClientAuthoritative), [2]flags{inPast, {"owner writes", "smoothed"}}},
		"input":           {specOf(t, ecs.Input[Item]), [2]flags{nil, {"owner writes"}}},
		"simulated":       {item(ecs.ClientSimulated), both("smoothed")},
		"dead-reckoned":   {item(ecs.ClientSimulated, simulate), both("dead-reckoned", "interpolated", "smoothed")},
		"reckoned ahead":  {item(ecs.ClientSimulated, ecs.Predicted, simulate), both("dead-reckoned", "predicted", "smoothed")},
		"lag-compensated": {item(systems.LagCompensated(time.Second)), both("lag-compensated", "interpolated", "smoothed")},
		"reference":       {specOf(t, ecs.Component[Target], ecs.Latest), [2]flags{nil, {"references"}}},
	} {
		// The tag comes last and sets no flag, so it must not clear one either.
		kind := &plan.Kind{Specs: []*plan.ComponentSpec{c.spec, tag}}
		for _, role := range []plan.Role{plan.Observer, plan.Owner} {
			assert.ElementsMatch(t, c.want[role], flagsOf(plan.NewLayout(kind, role, []int{0, 1})), "%s, role %d", name, role)
		}
	}
}
