package crowd

import (
	"fmt"
	"math/rand/v2"

	"github.com/yohamta/donburi"
)

// Scene is a workload and its audience.
type Scene struct {
	Name string
	// Every is 1 if all entities move, and 10 if every tenth does.
	Every int
	// Clients is at most 64.
	Clients int
	// Loss is the share of datagrams that are lost each way. A library that needs a reliable stream is spared it.
	Loss float64
	// Tenth shows each client its own random tenth of the entities.
	Tenth bool
	Seed  uint64
}

// The scenes that are measured.
var (
	Busy    = Scene{Name: "crowd", Every: 1, Clients: 1}
	Idle    = Scene{Name: "crowd10", Every: 10, Clients: 1}
	Busy64  = Scene{Name: "crowd, 64 clients", Every: 1, Clients: 64, Loss: 0.05}
	Idle64  = Scene{Name: "crowd10, 64 clients", Every: 10, Clients: 64, Loss: 0.05}
	Tenth64 = Scene{Name: "crowd, 64 clients seeing a tenth", Every: 1, Clients: 64, Loss: 0.05, Tenth: true}
)

// Seeded returns the scene with another seed.
func (s Scene) Seeded(seed uint64) Scene {
	s.Seed = seed
	return s
}

// Ages gives the age of each client's newest baseline, in snapshots.
func (s Scene) Ages() []int {
	if s.Clients == 1 {
		return []int{3}
	}
	ages := make([]int, s.Clients)
	for i := range ages {
		ages[i] = 1 + i%6
	}
	return ages
}

// Stage is a scene being played.
type Stage struct {
	Scene
	*Crowd

	audience [Size + 1]uint64 // by donburi id, a bit for each client that sees the entity
}

// NewStage sets a scene up.
func NewStage(scene Scene) *Stage {
	s := &Stage{Scene: scene, Crowd: New(scene.Seed, scene.Every)}
	random, seen := rand.New(rand.NewPCG(scene.Seed, 2)), Size
	if scene.Tenth {
		seen /= 10
	}
	for client := range scene.Clients {
		for _, i := range random.Perm(Size)[:seen] {
			s.audience[s.Entries[i].Id()] |= 1 << client
		}
	}
	return s
}

// Sees reports whether a client, counted from 0, is sent the entity with a donburi id.
func (s *Stage) Sees(client int, id uint32) bool { return s.audience[id]>>client&1 != 0 }

// Compare returns an error unless a client holds what it should see, and nothing else.
// Find returns the client's copy of one of the server's entities, or nil.
func (s *Stage) Compare(client int, find func(*donburi.Entry) *donburi.Entry) error {
	for _, e := range s.Entries {
		got, sees := find(e), s.Sees(client, uint32(e.Id()))
		if sees != (got != nil) {
			return fmt.Errorf("client %d, entity %d: in view is %t, but in its world is %t", client, e.Id(), sees, !sees)
		}
		if !sees {
			continue
		}
		if err := WalkerOf(e).Check(WalkerOf(got)); err != nil {
			return fmt.Errorf("client %d, entity %d: %w", client, e.Id(), err)
		}
	}
	return nil
}
