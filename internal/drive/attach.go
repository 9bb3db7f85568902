package drive

import "github.com/oyako-net/oyako/internal/plan"

// NewCarrier returns a server's carrier. A client's is its [Stage].
var NewCarrier func(site *plan.Site) Carrier

// Carrier keeps attached entities in their seats.
type Carrier interface {
	// Carry derives the simulation value of each attached pose from its parent's.
	Carry()
}
