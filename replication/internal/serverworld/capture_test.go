package serverworld

import (
	"log/slog"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/internal/codec/schema"
	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/replication/internal/control"
	"github.com/oyako-net/oyako/replication/internal/history"
	"github.com/oyako-net/oyako/replication/internal/link"
	"github.com/oyako-net/oyako/replication/internal/session"
	"github.com/oyako-net/oyako/systems"
)

type (
	number struct{ N int32 }
	hand   struct {
		Count int32
		Cards int32 `net:"owner"`
		Bluff int32 `net:"others"`
		Motto string
	}
	targets struct {
		One  donburi.Entity
		Many []donburi.Entity
	}
	stack struct {
		Type  uint16
		Count uint8
	}
	chest struct {
		Label  string
		Stacks []stack
		Keys   map[int]bool
		Notes  map[string]string
	}
)

// The game takes a snapshot at every tick.
var (
	game      = ecs.NewGame("capture", ecs.TickRate(30), ecs.SendRate(30))
	score     = ecs.Component[number](game, ecs.Name("Score"))
	secret    = ecs.Component[number](game, ecs.Name("Secret"), ecs.OwnerOnly)
	throttled = ecs.Component[number](game, ecs.Name("Throttled"), systems.Throttle(10)) // every third snapshot
	cards     = ecs.Component[hand](game)
	aim       = ecs.Component[targets](game)
	loot      = ecs.Component[chest](game)
	crate     = ecs.Kind(game, "crate", ecs.Has(score))
	spark     = ecs.Kind(game, "spark", ecs.Has(score), ecs.Reliable())
)

// fixture is a World without a server around it.
type fixture struct {
	*World
	t     *testing.T
	world donburi.World
}

func newFixture(t *testing.T) fixture {
	p, err := plan.Of(game)
	require.NoError(t, err)
	inst := plan.NewInstance(p, ecs.NewWorld())
	w := New(inst, 1, slog.New(slog.DiscardHandler))
	inst.IsServer, inst.Driver = true, w
	return fixture{w, t, inst.World}
}

func (f fixture) addClient() *Client {
	c := &Client{Session: session.Session{Link: link.New(session.Channels(f.inst.Plan, true), link.FirstSequence)}}
	f.AddClient(c)
	return c
}

func (f fixture) spawn(owner uint32, components ...donburi.IComponentType) *donburi.Entry {
	return f.Spawn(components, owner, 0)
}

// create makes an entity in the donburi world directly, as a game may.
func (f fixture) create(components ...donburi.IComponentType) *donburi.Entry {
	return f.world.Entry(f.world.Create(components...))
}

// snapshot advances by one tick, and captures it.
func (f fixture) snapshot() {
	f.inst.Pass.Tick++
	f.Capture()
}

func idOf(e *donburi.Entry) uint32 { return uint32(ecs.ID(e)) }

func makeID(generation, index uint32) uint32 { return generation<<plan.IndexBits | index }

// captured decodes a component from an entity's newest row for a role. It returns nil if the row does not have it.
func captured[T any](f fixture, e *donburi.Entry, role plan.Role, c *donburi.ComponentType[T]) *T {
	shape := f.newArchetypeInfo(e.Archetype().ComponentTypes()).shapes[role]
	row, ok := f.Store.Last(plan.Index(idOf(e)), shape)
	member := shape.Find(f.inst.Lookup(c).Component)
	if !ok || member == nil {
		return nil
	}
	value := new(T)
	member.Schema.Apply(&f.Env, schema.ValueOf(value), member.RowIn(row))
	return value
}

func TestAnIndexIsReusedAfterAWaitUnderANewGeneration(t *testing.T) {
	f := newFixture(t)
	first, second := f.spawn(0, score), f.spawn(0, score)
	oldID := idOf(first)
	require.Equal(t, []uint32{makeID(1, 0), makeID(1, 1)}, []uint32{oldID, idOf(second)})
	f.snapshot()
	f.Despawn(first)
	_, found := f.Entry(oldID)
	assert.False(t, found, "even before the next snapshot")

	for range history.MinDepth {
		f.snapshot()
	}
	assert.Equal(t, makeID(1, 2), idOf(f.spawn(0, score)), "one snapshot too early")
	f.snapshot()
	reuser := f.spawn(0, score)
	assert.Equal(t, makeID(2, 0), idOf(reuser))
	_, found = f.Entry(oldID)
	assert.False(t, found, "the old id does not name the new entity")

	var ids []uint32
	f.Each(func(_ *donburi.Entry, m *plan.Meta) { ids = append(ids, m.ID) })
	assert.Equal(t, []uint32{makeID(2, 0), makeID(1, 1), makeID(1, 2)}, ids)
	assert.Len(t, f.entities, 3)
}

func TestCaptureAdoptsOnlyWhatIsReplicable(t *testing.T) {
	f := newFixture(t)
	owner := f.addClient()
	owned, ofKind := f.create(score), f.create(crate)
	local, undeclared := f.create(score, ecs.Local), f.create(donburi.NewTag())
	score.Get(owned).N = 7
	ecs.SetOwner(owned, ecs.PeerID(owner.ID))
	assert.True(t, ofKind.HasComponent(score), "a kind's components are added at creation")
	assert.Zero(t, idOf(owned))

	f.snapshot()
	assert.ElementsMatch(t, []uint32{makeID(1, 0), makeID(1, 1)}, []uint32{idOf(owned), idOf(ofKind)})
	assert.Equal(t, &number{7}, captured(f, owned, plan.Owner, score))
	assert.Equal(t, "crate", plan.MetaOf(ofKind).Kind.Name)
	assert.Zero(t, idOf(local))
	assert.Zero(t, idOf(undeclared))
}

func TestAReferenceAdoptsItsTargetExceptDuringCapture(t *testing.T) {
	f := newFixture(t)
	target := f.create(score)
	f.capturing = true
	assert.Zero(t, f.Env.ToWire(uint64(target.Entity())))
	f.capturing = false
	assert.Equal(t, makeID(1, 0), f.Env.ToWire(uint64(target.Entity())))
	assert.EqualValues(t, target.Entity(), f.Env.FromWire(makeID(1, 0)))

	f.snapshot()
	f.ReadingFrom = f.addClient().Sender
	assert.EqualValues(t, donburi.Null, f.Env.FromWire(makeID(1, 0)), "a client cannot refer to what it was never sent")
}

func TestEveryEntityOfSeveralChunksGetsItsOwnRow(t *testing.T) {
	f := newFixture(t)
	var all []*donburi.Entry
	for n := range int32(2*chunkSize + 5) {
		fast, general := f.spawn(0, score), f.spawn(0, score, cards) // a string takes Capture off its fast path
		score.Get(fast).N, score.Get(general).N = 2*n, 2*n+1
		all = append(all, fast, general)
	}
	f.snapshot()
	for n, e := range all {
		require.Equal(t, &number{int32(n)}, captured(f, e, plan.Observer, score))
	}
}

func TestOwnerAndObserverGetDifferentRows(t *testing.T) {
	f := newFixture(t)
	owned, unowned := f.spawn(f.addClient().ID, cards, secret), f.spawn(0, cards, secret)
	cards.SetValue(owned, hand{Count: 1, Cards: 2, Bluff: 3, Motto: "fold"})
	secret.Get(owned).N = 4
	f.snapshot()

	assert.Equal(t, &hand{Count: 1, Cards: 2, Motto: "fold"}, captured(f, owned, plan.Owner, cards))
	assert.Equal(t, &hand{Count: 1, Bluff: 3, Motto: "fold"}, captured(f, owned, plan.Observer, cards))
	assert.Equal(t, &number{4}, captured(f, owned, plan.Owner, secret))
	assert.Nil(t, captured(f, owned, plan.Observer, secret))
	assert.Equal(t, &hand{}, captured(f, unowned, plan.Observer, cards))
	assert.Nil(t, captured(f, unowned, plan.Owner, cards))
	assert.Empty(t, f.orphans)

	ecs.SetOwner(owned, 77)
	f.snapshot()
	assert.Nil(t, captured(f, owned, plan.Owner, cards))
	assert.Len(t, f.orphans, 1)
}

func TestAThrottledComponentIsCapturedInTurnsForObservers(t *testing.T) {
	f := newFixture(t)
	a, b := f.spawn(f.addClient().ID, throttled, score), f.spawn(0, throttled, score)
	var ofA, ofB []int32
	for n := int32(1); n <= 9; n++ {
		throttled.Get(a).N, throttled.Get(b).N, score.Get(a).N = n, n, n
		if n == 9 {
			ecs.SetOwner(a, ecs.Nobody)
		}
		f.snapshot()
		ofA = append(ofA, captured(f, a, plan.Observer, throttled).N)
		ofB = append(ofB, captured(f, b, plan.Observer, throttled).N)
		assert.Equal(t, n, captured(f, a, plan.Observer, score).N, "other components are not held back")
		if n < 9 {
			assert.Equal(t, n, captured(f, a, plan.Owner, throttled).N, "nor is the owner's row")
		}
	}
	assert.Equal(t, []int32{1, 1, 1, 4, 4, 4, 7, 7, 9}, ofA, "the handover makes the last one due")
	assert.Equal(t, []int32{1, 1, 3, 3, 3, 6, 6, 6, 9}, ofB)
}

func TestAShortLivedEntityStaysForOneSnapshot(t *testing.T) {
	f := newFixture(t)
	reliable, steady, older := f.spawn(0, spark), f.spawn(0, crate), f.spawn(0, spark)
	id := idOf(reliable)
	f.Despawn(reliable)
	f.Despawn(steady)
	assert.Equal(t, 2, f.world.Len(), "only a reliable kind waits")

	f.snapshot()
	assert.True(t, f.Store.Has(id))
	f.RemoveShortLived()
	assert.Equal(t, 1, f.world.Len())
	f.Despawn(older)
	assert.Zero(t, f.world.Len(), "one that has been captured does not wait")
	f.snapshot()
	assert.False(t, f.Store.Has(id))
}

func TestAShortLivedEntityIsSentOnlyToThoseWhoMayHaveMissedIt(t *testing.T) {
	f := newFixture(t)
	observer, spawner, outOfView := f.addClient(), f.addClient(), f.addClient()
	e := f.Spawn([]donburi.IComponentType{spark}, spawner.ID, 5)
	score.Get(e).N = 9
	f.snapshot()
	encoder := f.Store.NewEncoder(false)
	observer.Sender.AdvanceAll(encoder)
	spawner.Sender.AdvanceAll(encoder)
	outOfView.Sender.Advance(plan.ViewChange{Whole: true}, encoder)
	f.Despawn(e)
	assert.Zero(t, observer.Link.Backlog(control.Channel))

	f.snapshot()
	assert.Positive(t, observer.Link.Backlog(control.Channel))
	assert.Zero(t, spawner.Link.Backlog(control.Channel))
	assert.Zero(t, outOfView.Link.Backlog(control.Channel))
}

func TestDeadReferencesAreCleared(t *testing.T) {
	f := newFixture(t)
	dead, live := f.spawn(0, score).Entity(), f.spawn(0, score).Entity()
	var holders []*donburi.Entry
	for range chunkSize + 1 {
		e := f.spawn(0, aim)
		aim.SetValue(e, targets{dead, []donburi.Entity{live, dead}})
		holders = append(holders, e)
	}
	f.ClearDeadReferences()
	require.Equal(t, dead, aim.Get(holders[0]).One, "its target is still there")

	f.world.Remove(dead)
	f.ClearDeadReferences()
	for _, e := range holders {
		require.Equal(t, targets{donburi.Null, []donburi.Entity{live, donburi.Null}}, aim.GetValue(e))
	}

	// A reference that is dead when it is written is found by the next Capture.
	aim.Get(holders[0]).One = dead
	f.ClearDeadReferences()
	assert.Equal(t, dead, aim.Get(holders[0]).One, "without a removal the world is not searched")
	f.snapshot()
	f.ClearDeadReferences()
	assert.Equal(t, donburi.Null, aim.Get(holders[0]).One)
}
