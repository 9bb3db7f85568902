package plan

// Probe is the inspector's callbacks, which a server or client calls from inside its Update.
type Probe struct {
	// EnterStage ends the stage under way, and starts another.
	EnterStage func(Stage)
	// BeforeSystem and AfterSystem surround each run of a system, given by its index.
	BeforeSystem, AfterSystem func(system int)
	// Detach is called by an inspector that takes this one's place.
	Detach func()
}

// Stage is a stretch of an Update.
type Stage uint8

// The stages.
const (
	Idle Stage = iota // between Updates
	Admitting
	Receiving
	Applying // on the server a tick's inputs, on a client what has been received
	Reconciling
	Ticking
	Checking // a client's ticks have run, and all that the server has said is taken into account
	Capturing
	Sending
	Showing
	Closed // the session is over
)

// EnterStage tells the probe, if there is one.
func (inst *Instance) EnterStage(stage Stage) {
	if inst.Probe != nil {
		inst.Probe.EnterStage(stage)
	}
}
