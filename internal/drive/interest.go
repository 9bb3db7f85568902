package drive

import (
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/plan"
)

// NewSurvey returns a survey for so many workers. It finds each owner's viewer through a function, which may return nil.
var NewSurvey func(site *plan.Site, workers int, viewer func(peer uint32) Viewer) Survey

// Survey is where a server's entities are and how they hang together, as of one snapshot.
type Survey interface {
	// NewViewer returns a viewer that has seen nothing yet.
	NewViewer() Viewer
	// Take surveys a world whose entities have indices below a limit.
	Take(limit int)
}

// Viewer is one player's point of view. Once all viewers are prepared, each may be used by another worker.
type Viewer interface {
	// Prepare follows each Take. The viewer sees the watched entities, and looks from them, besides
	// its own. Prepare reads the world, which Look does only through a rule.
	Prepare(watched []donburi.Entity)
	// Look works out Sights. The rule, which may be nil, is asked about each family that would be seen otherwise.
	Look(worker int, rule func(*donburi.Entry) bool)
	// Sights returns what it saw at the last Look.
	Sights() []plan.Sight
	// Weight returns how much the entity with an index matters to it.
	Weight(index uint32) float32
}
