package crowd

import (
	"errors"

	"github.com/oyako-net/oyako/bench/internal/harness"
	"github.com/oyako-net/oyako/bench/internal/timing"
)

// shadowedOyako times a server of many clients as other libraries' are timed, with no client work between its ticks. A match
// with real clients is played and checked one turn ahead, and the timed server is its [harness.ShadowServer].
type shadowedOyako struct {
	*harness.ShadowServer
	ahead *oyakoReplicator
}

func startShadowed(s *Simulation, latest bool) (timing.Replicator, error) {
	ahead, err := newOyako(NewSimulation(s.Scenario), latest)
	if err != nil {
		return nil, err
	}
	shadow, err := ahead.harness.NewShadowServer(s.World)
	if err != nil {
		return nil, err
	}
	s.limitViews(shadow.Server)
	return &shadowedOyako{shadow, ahead}, ahead.join()
}

// Prepare plays the real match for another turn, once the shadow server has caught up.
func (d *shadowedOyako) Prepare() error {
	if d.Behind() > 0 {
		return nil
	}
	for range timing.TurnTicks {
		d.ahead.sim.Step()
		if err := errors.Join(d.ahead.harness.Run(1), d.ahead.Check()); err != nil {
			return err
		}
	}
	return nil
}

func (d *shadowedOyako) Receive() error { return nil }

func (d *shadowedOyako) Sent() int64 {
	payload, _ := harness.Sent(d.Server)
	return payload
}

func (d *shadowedOyako) Close() error { return errors.Join(d.ahead.Close(), d.Server.Close("")) }
