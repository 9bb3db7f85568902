package plan

// Probe is the inspector's callbacks, which a server or client calls from inside its Update.
type Probe struct {
	// EnterStage ends the stage under way, and starts another.
	EnterStage func(Stage)
	// BeforeSystem and AfterSystem surround each run of a system, given by its index.
	BeforeSystem, AfterSystem func(system int)
	// Detach is called when another inspector replaces this one.
	Detach func()
}

// Stage is a step of an Update, as the inspector times it.
type Stage uint8

// The stages.
const (
	Idle        Stage = iota // between Updates
	Admitting                // the server runs queued tasks and handshakes
	Receiving                // datagrams are read
	Applying                 // the server applies a tick's inputs; a client, what it has received
	Reconciling              // a client compares its predictions with the server's values, and replays
	Ticking                  // the systems run
	Checking                 // a client has ticked and reconciled, so its state can be compared with the server's
	Capturing                // the server takes a snapshot
	Sending                  // datagrams are written
	Showing                  // a client writes the values to be drawn, and runs its frame systems
	Closed                   // the session is over
)

// EnterStage tells the probe, if there is one, that a stage begins.
func (inst *Instance) EnterStage(stage Stage) {
	if inst.Probe != nil {
		inst.Probe.EnterStage(stage)
	}
}
