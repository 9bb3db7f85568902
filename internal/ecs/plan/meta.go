package plan

import "github.com/yohamta/donburi"

// Meta is the component that marks an entity as replicated. It also keeps the
// entity from ever losing its last component, which donburi cannot bear.
type Meta struct {
	// ID is 0 for an entity that a client has made and the server has yet to confirm.
	ID    uint32
	Owner uint32
	// SpawnKey names an entity alike on both sides before it has an ID, or is 0.
	SpawnKey uint32
	Instance *Instance
	Kind     *Kind

	// PendingDespawn entities do not exist at the present tick, but are kept in case they come back.
	PendingDespawn bool
	// On a client: whether any of its components is predicted, or interpolated, and
	// whether its interactive ones are among the former.
	Predicted, Interpolated, Interacting bool
	// FirstTick is, on a client, the tick of the snapshot that gave the entity its first values.
	FirstTick int64
	// ViewLag is how many ticks behind the present one its player was looking, if it has an input.
	ViewLag float64

	// Handlers are the entity's own, by the index of their message.
	Handlers map[int]any
	// State is what the server or client keeps about the entity.
	State any
}

// Mine reports whether the entity belongs to this side: a client's own, or on the server nobody's.
func (m *Meta) Mine() bool { return m.Instance != nil && m.Owner == m.Instance.Self }

// Predicts reports whether this client runs a part of the entity ahead of the server.
func (m *Meta) Predicts(p *ComponentSpec) bool {
	return m.Predicted && (p.Predicted && (m.Mine() || p.Simulate != nil) || p.Interactive && m.Interacting)
}

// RunsLocally reports whether a part of the entity takes its value from this client's own ticks.
func (m *Meta) RunsLocally(p *ComponentSpec) bool {
	return m.Predicts(p) || p.Authority == Simulated && p.Simulate == nil || (p.Authority == Client || p.Authority == Input) && m.Mine()
}

// SharedID returns a number that the server and the entity's clients agree on.
func (m *Meta) SharedID() uint32 {
	if m.SpawnKey != 0 {
		return m.SpawnKey
	}
	return m.ID
}

var (
	// MetaType is the component type of Meta.
	MetaType = donburi.NewComponentType[Meta]().SetName("oyako.Meta")
	// PendingOwnerType holds the owner of an entity that the server has yet to notice.
	PendingOwnerType = donburi.NewComponentType[uint32]().SetName("oyako.Claim")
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
const clientSpawnBit = 1 << 31

// ClientSpawnKey returns the key of the nth entity that a client spawns by itself.
func ClientSpawnKey(n uint32) uint32 { return n | clientSpawnBit }

// PredictedSpawnKey returns the key for a hash of a predicted spawn's circumstances.
func PredictedSpawnKey(hash uint64) uint32 { return uint32(hash%(clientSpawnBit-1)) + 1 }

// IsClientSpawnKey reports whether a key is from ClaimKey.
func IsClientSpawnKey(key uint32) bool { return key >= clientSpawnBit }

// IsPredictedSpawnKey reports whether a key is from PredictedKey.
func IsPredictedSpawnKey(key uint32) bool { return key != 0 && key < clientSpawnBit }

// IndexBits is how many of an id's bits are its index. The others are its generation.
const IndexBits = 20

// Index returns the place of an entity. It is reused, under another generation, once the entity has gone.
func Index(id uint32) uint32 { return id & (1<<IndexBits - 1) }

// VisibleMask is which of 64 consecutive indices a client may see.
type VisibleMask struct {
	Block int
	Bits  uint64
}
