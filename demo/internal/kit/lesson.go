package kit

import "github.com/oyako-net/oyako/replication"

// Switch is a switch or slider of the page's lesson.
type Switch struct {
	// Name is prediction, everyone, delay, interpolation, compensation or ghosts.
	Name string
	// Effect says what a player of this game will notice.
	Effect string
}

// Techniques holds, by a switch's name, what is disabled while that switch is off.
var Techniques = map[string]replication.Technique{
	"prediction":    replication.Prediction,
	"everyone":      replication.PredictionOfOthers,
	"interpolation": replication.Interpolation,
	"compensation":  replication.LagCompensation,
}
