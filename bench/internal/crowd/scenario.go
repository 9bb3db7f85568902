package crowd

import (
	"fmt"
	"math/rand/v2"

	"github.com/yohamta/donburi"
)

// Scenario says how much of the crowd moves, and which clients it is sent to.
type Scenario struct {
	Name string
	// MoveEvery is 1 if all entities move, and 10 if every tenth does.
	MoveEvery int
	// Clients is at most 64.
	Clients int
	// Loss is the share of datagrams that are lost each way. A library that needs a reliable stream loses none.
	Loss float64
	// SeeTenth shows each client its own random tenth of the entities.
	SeeTenth bool
	Seed     uint64
}

// The scenarios that are measured.
var (
	AllMoving      = Scenario{Name: "crowd", MoveEvery: 1, Clients: 1}
	TenthMoving    = Scenario{Name: "crowd10", MoveEvery: 10, Clients: 1}
	AllMoving64    = Scenario{Name: "crowd, 64 clients", MoveEvery: 1, Clients: 64, Loss: 0.05}
	TenthMoving64  = Scenario{Name: "crowd10, 64 clients", MoveEvery: 10, Clients: 64, Loss: 0.05}
	TenthVisible64 = Scenario{Name: "crowd, 64 clients seeing a tenth", MoveEvery: 1, Clients: 64, Loss: 0.05, SeeTenth: true}
)

// Seeded returns the scenario with another seed.
func (s Scenario) Seeded(seed uint64) Scenario {
	s.Seed = seed
	return s
}

// Ages gives the age of each client's newest baseline, in snapshots.
func (s Scenario) Ages() []int {
	if s.Clients == 1 {
		return []int{3}
	}
	ages := make([]int, s.Clients)
	for i := range ages {
		ages[i] = 1 + i%6
	}
	return ages
}

// Simulation is the server's world for one run of a scenario, and what each client should see of it.
type Simulation struct {
	Scenario
	*Crowd

	visibleTo [Size + 1]uint64 // by donburi id, a bit for each client that sees the entity
}

// NewSimulation creates a scenario's crowd and its clients' views.
func NewSimulation(scenario Scenario) *Simulation {
	s := &Simulation{Scenario: scenario, Crowd: New(scenario.Seed, scenario.MoveEvery, Size, Border)}
	random, seen := rand.New(rand.NewPCG(scenario.Seed, 2)), Size
	if scenario.SeeTenth {
		seen /= 10
	}
	for client := range scenario.Clients {
		for _, i := range random.Perm(Size)[:seen] {
			s.visibleTo[s.Entries[i].Id()] |= 1 << client
		}
	}
	return s
}

// Sees reports whether a client, counted from 0, is sent the entity with a donburi id.
func (s *Simulation) Sees(client int, id uint32) bool { return s.visibleTo[id]>>client&1 != 0 }

// Compare returns an error unless a client holds what it should see, and nothing else.
// Find returns the client's copy of one of the server's entities, or nil.
func (s *Simulation) Compare(client int, find func(*donburi.Entry) *donburi.Entry) error {
	return s.compareView(client, find, func(i int, got Walker) error { return WalkerOf(s.Entries[i]).Check(got) })
}

// compareView is Compare with another check of the values, which is given an index into Entries.
func (s *Simulation) compareView(client int, find func(*donburi.Entry) *donburi.Entry, check func(i int, got Walker) error) error {
	for i, e := range s.Entries {
		got, sees := find(e), s.Sees(client, uint32(e.Id()))
		if sees != (got != nil) {
			return fmt.Errorf("client %d, entity %d: in view is %t, but in its world is %t", client, e.Id(), sees, !sees)
		}
		if !sees {
			continue
		}
		if err := check(i, WalkerOf(got)); err != nil {
			return fmt.Errorf("client %d, entity %d: %w", client, e.Id(), err)
		}
	}
	return nil
}
