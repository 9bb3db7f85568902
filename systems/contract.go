package systems

import (
	"github.com/oyako-net/oyako/internal/drive"
	"github.com/oyako-net/oyako/systems/internal/attach"
	"github.com/oyako-net/oyako/systems/internal/display"
	"github.com/oyako-net/oyako/systems/internal/interest"
	"github.com/oyako-net/oyako/systems/internal/predict"
	"github.com/oyako-net/oyako/systems/internal/reckon"
)

// Replication drives the machinery behind this package, but whatever were exported for it would
// be promised to games as well. So it is handed to a contract that only this module can import.
func init() {
	drive.NewPredictor = predict.New
	drive.NewStage = display.NewStage
	drive.NewArchive = display.NewArchive
	drive.NewCarrier = attach.NewCarrier
	drive.NewShadow = reckon.New
	drive.NewSurvey = interest.NewSurvey
}
