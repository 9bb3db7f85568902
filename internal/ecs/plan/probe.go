package plan

// Probe follows a server or client from inside its Update.
type Probe interface {
	// Enter ends the stage under way, and starts another.
	Enter(Stage)
	// Before and After surround each run of a system, given by its place.
	Before(system int)
	After(system int)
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
func (s *Instance) EnterStage(stage Stage) {
	if s.Probe != nil {
		s.Probe.Enter(stage)
	}
}

// SystemType says where and when a system runs.
type SystemType uint8

// The sorts.
const (
	SharedSystem SystemType = iota
	ServerSystem
	ClientSystem
	FrameSystem
)

// System is one of a game's systems.
type System struct {
	Type SystemType
	Func any
}
