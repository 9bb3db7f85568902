package plan

import "github.com/yohamta/donburi"

// Dormancy is what the game has asked for one entity. The server acts on it at the next snapshot.
type Dormancy uint8

// The values of Dormancy.
const (
	AsKind       Dormancy = iota // nothing; when the server gives an id to an entity of a dormant kind, this becomes WantsDormant
	WantsAwake                   // it is read at every snapshot
	WantsDormant                 // it is read only after a mark, if nothing keeps it awake
)

var (
	// DormantType tags a server's dormant entities, so that a snapshot can skip their archetypes whole.
	DormantType = donburi.NewTag("oyako.Dormant")
	// PendingDormancyType holds what ecs.SetDormant asked for an entity which has no Meta yet.
	PendingDormancyType = donburi.NewComponentType[Dormancy]().SetName("oyako.Dormancy")
)

// MarkChanged has a dormant entity read at the next snapshot. It does nothing to any other.
func (m *Meta) MarkChanged() {
	if m.Dormant && !m.Marked {
		m.Marked = true
		m.Instance.Marked = append(m.Instance.Marked, m)
	}
}
