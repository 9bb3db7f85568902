package column

import (
	"sync"

	"github.com/yohamta/donburi"
)

// Globals guards what donburi changes without a lock when it makes a world, a component type or a layer.
var Globals sync.Mutex

// NewWorld returns a world that is prepared for new archetypes. Several goroutines may call it at once.
func NewWorld() donburi.World {
	Globals.Lock()
	w := donburi.NewWorld()
	Globals.Unlock()
	new(Reservation).Reserve(w, nil)
	return w
}
