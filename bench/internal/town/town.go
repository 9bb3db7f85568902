package town

import (
	"math/rand/v2"
	"slices"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/bench/internal/crowd"
	"github.com/oyako-net/oyako/bench/internal/harness"
	"github.com/oyako-net/oyako/bench/internal/timing"
	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/systems"
)

const (
	// Buildings is how many entities rest in the town.
	Buildings = 200_000
	// changesPerTick is how many buildings get another health in a tick.
	changesPerTick = 20
	// radius and margin put about a hundredth of the world into the client's view.
	radius, margin = 58, 4
	// baselineAge is how many snapshots old the client's newest baseline is.
	baselineAge = 3
)

// Trial returns Oyako's trial on a town of some buildings, which may be none. Its times are divided by the walkers.
func Trial(buildings int, seed uint64) timing.Trial {
	name := "town"
	if buildings == 0 {
		name = "town's walkers alone"
	}
	start := func() (timing.Simulation, timing.Replicator, error) {
		t, err := newTown(buildings, seed)
		return t, t, err
	}
	return timing.Trial{Library: "Oyako", Workload: name, Entities: crowd.Size, Clients: 1, Start: start}
}

// town is both the [timing.Simulation] and its [timing.Replicator].
type town struct {
	harness *harness.Harness
	// crowd's first walker is the client's.
	crowd     *crowd.Crowd
	buildings []*donburi.Entry
	changes   []change // of the recent ticks, the oldest first
	random    *rand.Rand
	past      *harness.Past[crowd.Walker] // parallel to the crowd's entries
	ticks     int                         // steps so far
}

// change is a write to a building's health.
type change struct {
	tick     int64 // the first whose snapshot has the new value
	building *donburi.Entry
	old      crowd.HealthData
}

// newGame declares the crowd's components, and the kind of the buildings.
func newGame() (game *ecs.Game, building donburi.IComponentType) {
	game = ecs.NewGame("town", ecs.TickRate(crowd.Rate), ecs.SendRate(crowd.Rate))
	ecs.Register(game, crowd.Position, systems.Nearby("", radius, margin))
	ecs.Register(game, crowd.Velocity)
	ecs.Register(game, crowd.Heading)
	ecs.Register(game, crowd.Health)
	ecs.Register(game, crowd.Animation)
	return game, ecs.Kind(game, "building", ecs.Has(crowd.Position, crowd.Health), ecs.Dormant())
}

func newTown(buildings int, seed uint64) (t *town, err error) {
	game, building := newGame()
	t = &town{crowd: crowd.New(seed, 1, 0, crowd.Border), random: rand.New(rand.NewPCG(seed, 4))}
	coordinate := func() float32 { return crowd.Border * (2*t.random.Float32() - 1) }
	for range buildings {
		e := ecs.Create(game, t.crowd.World, building)
		crowd.Position.SetValue(e, crowd.PositionData{X: coordinate(), Y: coordinate()})
		crowd.Health.Get(e).Points = 100
		t.buildings = append(t.buildings, e)
	}
	for range crowd.Size {
		t.crowd.Add()
	}
	own := t.crowd.Entries[0]
	crowd.Position.SetValue(own, crowd.PositionData{}) // so that no border cuts the view short

	t.harness, err = harness.New(game, t.crowd.World, seed)
	if err != nil {
		return nil, err
	}
	t.harness.Server.OnJoin(func(p *replication.Peer) { ecs.SetOwner(own, p.ID()) })
	if err := t.harness.Join(baselineAge); err != nil {
		return nil, err
	}
	t.past = harness.NewPast(t.harness, t.crowd.AppendWalkers)
	return t, nil
}

// Step moves the walkers, and changes some buildings.
func (t *town) Step() {
	t.ticks++
	t.crowd.Step()
	if len(t.buildings) == 0 {
		return
	}
	tick := t.harness.Server.Tick() + 1
	t.changes = slices.DeleteFunc(t.changes, func(c change) bool { return c.tick < tick-harness.LosslessDelayTicks })
	for range changesPerTick {
		e := t.buildings[t.random.IntN(len(t.buildings))]
		health := crowd.Health.Get(e)
		t.changes = append(t.changes, change{tick, e, *health})
		health.Points = (health.Points + 1 + uint8(t.random.IntN(100))) % 101
	}
}

// Serve marks this tick's changes and runs the server. Marking is timed, since it is part of the price of dormancy.
func (t *town) Serve() error {
	for _, c := range t.changes[max(len(t.changes)-changesPerTick, 0):] {
		ecs.MarkChanged(c.building)
	}
	return t.harness.Serve()
}

func (t *town) Receive() error { return t.harness.Receive() }

func (t *town) Sent() int64 {
	payload, _ := harness.Sent(t.harness.Server)
	return payload
}

func (t *town) Close() error { return t.harness.Server.Close("") }
