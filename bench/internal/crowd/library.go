package crowd

import "github.com/oyako-net/oyako/bench/internal/timing"

// Library is one way of replicating a crowd.
type Library struct {
	Name  string
	Start func(*Simulation) (timing.Replicator, error)
	// Slow makes the library play only a tenth of the ticks.
	Slow bool
}

// On returns the trial of a library on a scenario.
func (l Library) On(scenario Scenario) timing.Trial {
	start := func() (timing.Simulation, timing.Replicator, error) {
		sim := NewSimulation(scenario)
		replicator, err := l.Start(sim)
		return sim, replicator, err
	}
	return timing.Trial{Library: l.Name, Workload: scenario.Name, Entities: Size, Clients: scenario.Clients, Slow: l.Slow, Start: start}
}

// Trials returns the trial of each library on the scenario.
func (s Scenario) Trials(libraries ...Library) []timing.Trial {
	trials := make([]timing.Trial, len(libraries))
	for i, library := range libraries {
		trials[i] = library.On(s)
	}
	return trials
}
