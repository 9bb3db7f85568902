package plan

import "github.com/yohamta/donburi"

// Meta is the component that marks an entity as replicated. It also keeps the
// entity from ever losing its last component, which donburi cannot bear.
type Meta struct {
	// ID is 0 for an entity that a client has made and the server has yet to confirm.
	ID    uint32
	Owner uint32
	// Key names an entity alike on both sides before it has an ID, or is 0.
	Key  uint32
	Site *Site
	Kind *Kind

	// Dormant entities do not exist at the present tick, but are kept in case they come back.
	Dormant bool
	// On a client: whether any of its components is predicted, or interpolated, and
	// whether its interactive ones are among the former.
	Predicted, Interpolated, Touched bool
	// SeededAt is, on a client, the tick of the snapshot that gave the entity its first values.
	SeededAt int64
	// Lag is how many ticks behind the present one its player was looking, if it has an input.
	Lag float64

	// Handlers are the entity's own, by the index of their message.
	Handlers map[int]any
	// Record is what the server or client keeps about the entity.
	Record any
}

// Mine reports whether the entity belongs to this side: a client's own, or on the server nobody's.
func (m *Meta) Mine() bool { return m.Site != nil && m.Owner == m.Site.Self }

// Predicts reports whether this client runs a part of the entity ahead of the server.
func (m *Meta) Predicts(p *Part) bool {
	return m.Predicted && (p.Predicted && (m.Mine() || p.Step != nil) || p.Interactive && m.Touched)
}

// Runs reports whether a part of the entity takes its value from this client's own ticks.
func (m *Meta) Runs(p *Part) bool {
	return m.Predicts(p) || p.Authority == Simulated && p.Step == nil || (p.Authority == Client || p.Authority == Input) && m.Mine()
}

// Name returns a number that the server and the entity's clients agree on.
func (m *Meta) Name() uint32 {
	if m.Key != 0 {
		return m.Key
	}
	return m.ID
}

var (
	// MetaType is the component type of Meta.
	MetaType = donburi.NewComponentType[Meta]().SetName("oyako.Meta")
	// ClaimType holds the owner of an entity that the server has yet to notice.
	ClaimType = donburi.NewComponentType[uint32]().SetName("oyako.Claim")
	// LocalType keeps an entity from being replicated.
	LocalType = donburi.NewTag("oyako.Local")
	// GlobalType shows an entity to everyone.
	GlobalType = donburi.NewTag("oyako.Global")
)

// MetaOf returns an entity's Meta, or nil if it is not replicated.
func MetaOf(e *donburi.Entry) *Meta {
	if !e.HasComponent(MetaType) {
		return nil
	}
	return MetaType.Get(e)
}

// LiveMeta is MetaOf for an entry that a game has given. It does not read the row of a removed entity, which is another's or none.
func LiveMeta(e *donburi.Entry) *Meta {
	if e == nil || !e.Valid() {
		return nil
	}
	return MetaOf(e)
}

// A key's top bit says whether a client chose it, or both sides worked it out.
const claimBit = 1 << 31

// ClaimKey returns the key of the nth entity that a client spawns by itself.
func ClaimKey(n uint32) uint32 { return n | claimBit }

// PredictedKey returns the key for a hash of a predicted spawn's circumstances.
func PredictedKey(hash uint64) uint32 { return uint32(hash%(claimBit-1)) + 1 }

// IsClaimKey reports whether a key is from ClaimKey.
func IsClaimKey(key uint32) bool { return key >= claimBit }

// IsPredictedKey reports whether a key is from PredictedKey.
func IsPredictedKey(key uint32) bool { return key != 0 && key < claimBit }

// IndexBits is how many of an id's bits are its index. The others are its generation.
const IndexBits = 20

// Index returns the place of an entity. It is reused, under another generation, once the entity has gone.
func Index(id uint32) uint32 { return id & (1<<IndexBits - 1) }

// Sight is which of 64 consecutive indices a client may see.
type Sight struct {
	Block   int
	Members uint64
}
