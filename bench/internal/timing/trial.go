package timing

// Trial is one library on one workload.
type Trial struct {
	Library, Workload string
	// Entities is what times are divided by, and Clients what bytes are divided by.
	Entities, Clients int
	// Slow makes the library play only a tenth of the ticks.
	Slow bool
	// Start creates the server's world, and the library's server and clients.
	Start func() (Simulation, Replicator, error)
}

// ticksToPlay returns how many of the given ticks the library plays.
func (t Trial) ticksToPlay(ticks int) int {
	if t.Slow {
		return (ticks + 9) / 10
	}
	return ticks
}

// Simulation is a workload's own game, which is not timed.
type Simulation interface {
	// Step changes the server's world by one tick.
	Step()
}

// Replicator is a library's server and clients, replicating one simulation. Serve and Receive are timed.
// It may also be a [Preparer], a [Framer] or [SelfTimed].
type Replicator interface {
	// Serve reads the server's world, and finishes every client's payloads.
	Serve() error
	// Receive puts the payloads into the clients' worlds.
	Receive() error
	// Check compares what was decoded with the server's world.
	Check() error
	// Sent returns the bytes of all payloads so far.
	Sent() int64
	// Close makes any last check, and releases the server and clients.
	Close() error
}

// Preparer is a replicator with work that is not timed, between the simulation's step and Serve.
type Preparer interface {
	Prepare() error
}

// Framer is a replicator whose client also draws between snapshots.
type Framer interface {
	// Frame updates the client half a tick after Receive. It is timed apart, and followed by another Check.
	Frame() error
}

// SelfTimed is a replicator whose work is done, and timed, by another process.
type SelfTimed interface {
	// Nanoseconds returns what the last Serve and Receive took.
	Nanoseconds() (server, client int64)
}
