package mixed

import (
	"fmt"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/bench/internal/harness"
	"github.com/oyako-net/oyako/bench/internal/timing"
)

// baselineAge is how many snapshots old the client's newest baseline is.
const baselineAge = 3

// Oyako returns the trial of Oyako, with the default options.
func Oyako(seed uint64) timing.Trial {
	return trial("Oyako", seed, func(s *simulation) (timing.Replicator, error) { return startOyako(s, seed) })
}

func trial(library string, seed uint64, replicate func(*simulation) (timing.Replicator, error)) timing.Trial {
	start := func() (timing.Simulation, timing.Replicator, error) {
		sim := newSimulation(seed)
		replicator, err := replicate(sim)
		return sim, replicator, err
	}
	return timing.Trial{Library: library, Workload: "mixed", Entities: size, Clients: 1, Start: start}
}

// oyakoReplicator is a server and a client in a harness, which supplies Serve, Receive and Frame.
type oyakoReplicator struct {
	*harness.Harness
	past *harness.Past[values]
}

func startOyako(s *simulation, seed uint64) (*oyakoReplicator, error) {
	h, err := harness.New(newGame(), s.world, seed)
	if err != nil {
		return nil, err
	}
	if err := h.Join(baselineAge); err != nil {
		return nil, err
	}
	return &oyakoReplicator{h, harness.NewPast(h, s.appendValues)}, nil
}

// Check compares what the client shows with the server's own past.
func (o *oyakoReplicator) Check() error {
	o.past.Record()
	client := o.Clients[0]
	shown, err := o.past.Shown(client)
	if err != nil {
		return err
	}
	find := func(k key) *donburi.Entry {
		e, _ := client.Entry(k.id)
		return e
	}
	if err := (view{client.Entities, find}).check(shown.Before, shown.After, shown.Fraction); err != nil {
		return fmt.Errorf("showing tick %.2f: %w", client.ShownTick(), err)
	}
	return nil
}

func (o *oyakoReplicator) Sent() int64 {
	payload, _ := harness.Sent(o.Server)
	return payload
}

func (o *oyakoReplicator) Close() error { return o.Server.Close("") }
