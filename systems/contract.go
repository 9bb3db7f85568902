package systems

import (
	"github.com/oyako-net/oyako/internal/drive"
	"github.com/oyako-net/oyako/systems/internal/interest"
)

// Replication drives the machinery behind this package, but whatever were exported for it would
// be promised to games as well. So it is handed to a contract that only this module can import.
func init() {
	drive.NewSurvey = interest.NewSurvey
}
