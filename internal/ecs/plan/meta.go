package plan

import (
	"cmp"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/codec/schema"
	"github.com/oyako-net/oyako/internal/ecs/column"
)

// Meta is the component that marks an entity as replicated, and holds what Oyako knows about it.
// It also keeps the entity from ever losing its last component, which donburi does not support.
type Meta struct {
	// ID is the network id, which ecs.ID returns. It is 0 while the entity is provisional.
	ID uint32
	// Owner is the owning player's peer id, or 0 for none. Set at the spawn and by ecs.SetOwner.
	Owner uint32
	// SpawnKey matches a provisional entity with the server's. It is 0 unless the entity
	// comes from systems.SpawnPredicted, or a client has spawned it under ecs.ClientSpawned.
	SpawnKey uint32
	// Dormancy is what ecs.SetDormant or the kind has asked for. Only a server reads it.
	Dormancy Dormancy
	// Dormant says that the server reads the entity only after a mark, and Marked that it is in Instance.Marked.
	Dormant, Marked bool
	handedOver      bool // it is in Instance.handedOver
	// Steady says that a server may capture the entity without a look at its Meta. See NoteMetaChange.
	Steady bool
	// Instance is the server or client that has the entity. It is still nil during donburi's OnCreate.
	Instance *Instance
	// Kind is the ecs.Kind that the entity was spawned with, or the nameless kind.
	Kind *Kind

	// PendingDespawn says that the entity has been despawned, and is hidden from the game but still in the world.
	// A client keeps it in case its prediction was wrong; the server, until a snapshot has captured it (ecs.Reliable).
	PendingDespawn bool
	// Predicted says that this client runs some component of the entity ahead of the server. See ecs.IsPredicted.
	Predicted bool
	// Interpolated says that this client shows some component of the entity in the past. See ecs.IsInterpolated.
	Interpolated bool
	// Interacting says that this client predicts the entity's systems.Interactive components, after systems.Interact.
	Interacting bool
	// PredictedByAll says that this client predicts the ecs.PredictedByAll components of an entity that it does not own.
	PredictedByAll bool
	// FirstTick is, on a client, the tick of the snapshot that gave the entity its first values. It decides ecs.Received.Early.
	FirstTick int64
	// Lags says what the owner was looking at when it gave the current input, for systems.Seen.
	// It matters only if the entity has an input, and the game uses systems.LagCompensated.
	Lags Lags

	// Handlers are the entity's own message handlers, by Message.Index. Set by ecs.MessageType.OnEntity.
	Handlers map[int]any
	// State is the server's or client's private record of the entity.
	State any
}

// Mine reports whether this side owns the entity. The server owns what no player does.
func (m *Meta) Mine() bool { return m.Instance != nil && m.Owner == m.Instance.Self }

// SetOwner gives a server's entity an owner.
func (m *Meta) SetOwner(owner uint32) {
	m.Owner = owner
	m.NoteMetaChange()
	if owner != 0 && m.Instance != nil && !m.handedOver {
		m.handedOver = true
		m.Instance.handedOver = append(m.Instance.handedOver, m)
	}
}

// NoteMetaChange has the server's next snapshot read the entity and its Meta. Call it after a change of owner or dormancy, or a teleport.
func (m *Meta) NoteMetaChange() {
	m.MarkChanged()
	if m.Steady {
		m.Steady = false
		m.Instance.NoLongerSteady = append(m.Instance.NoLongerSteady, m)
	}
}

// TakeHandedOver returns the entities that SetOwner has given to a player since the last call. The result is valid until the next SetOwner.
func (inst *Instance) TakeHandedOver() []*Meta {
	taken := inst.handedOver
	for _, m := range taken {
		m.handedOver = false
	}
	inst.handedOver = taken[:0]
	return taken
}

// Role returns a client's role for the entity.
func (m *Meta) Role() Role {
	if m.Mine() {
		return Owner
	}
	return Observer
}

// Predicts reports whether this client runs one of the entity's components ahead of the server.
func (m *Meta) Predicts(p *ComponentSpec) bool {
	return m.Predicted && (p.Predicted && (m.Mine() || p.Simulate != nil) || p.Interactive && m.Interacting || p.PredictedByAll && m.PredictedByAll)
}

// RunsLocally reports whether one of the entity's components takes its value from this client's own ticks.
func (m *Meta) RunsLocally(p *ComponentSpec) bool {
	return m.Predicts(p) || p.Authority == ClientSimulated && p.Simulate == nil ||
		(p.Authority == ClientAuthoritative || p.Authority == Input) && m.Mine()
}

// SharedID returns a number for the entity that the server and its clients agree on, even while it is provisional.
func (m *Meta) SharedID() uint32 { return cmp.Or(m.SpawnKey, m.ID) }

var (
	// MetaType is the component type of Meta.
	MetaType = donburi.NewComponentType[Meta]().SetName("oyako.Meta")
	// PendingOwnerType holds the owner that ecs.SetOwner gave to an entity which has no Meta yet.
	PendingOwnerType = donburi.NewComponentType[uint32]().SetName("oyako.Claim")
	// LocalType is ecs.Local, which keeps an entity from being replicated.
	LocalType = donburi.NewTag("oyako.Local")
	// GlobalType is systems.Global, which puts an entity in every player's view.
	GlobalType = donburi.NewTag("oyako.Global")
)

// MetaOf returns an entity's Meta, or nil if it is not replicated.
func MetaOf(e *donburi.Entry) *Meta { return schema.As[Meta](column.Find(e, MetaType)) }

// LiveMeta is MetaOf for an entry that comes from the game, and so may be nil or removed. It returns nil for those,
// since a removed entry points at another entity's storage or at none.
func LiveMeta(e *donburi.Entry) *Meta {
	if e == nil || !e.Valid() {
		return nil
	}
	return MetaOf(e)
}
