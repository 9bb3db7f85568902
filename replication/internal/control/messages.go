package control

import (
	"crypto/sha256"
	"fmt"
	"reflect"
	"slices"
	"sync"

	"github.com/oyako-net/oyako/internal/codec/pack"
	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/replication/internal/link"
)

// Channel is the link's channel for control messages.
const Channel = 0

// MaxToken is the longest token that a client may present.
const MaxToken = 8 << 10

// From a client.
type (
	// Hello opens a session.
	Hello struct {
		Digest  [16]byte
		Token   string
		Version int // the game's, or 0
	}
	// OversizeWrite is an uplink record that is too large for a datagram.
	OversizeWrite struct{ Record []byte }
	// Spawn asks for an entity of a ClientSpawned kind. Values holds its ClientAuthoritative components.
	Spawn struct {
		Kind   int
		Key    uint32
		Values []byte
		Level  uint32 // the number of the level that the client was in
	}
)

// From the server.
type (
	// Welcome admits a client.
	Welcome struct {
		Peer       uint32
		Secret     Secret
		Level      Level
		SpawnCount uint32 // the client's spawn keys count on from it, since the player may have entities from an earlier client
	}
	// Mismatch refuses a Hello whose digest is not the server's.
	Mismatch struct{ Description []plan.DescriptionLine }
	// Bridge answers a Hello from an earlier version that the server accepts, and whose digest is another. A client
	// that can adopt the declaration sends a second Hello, with this digest.
	Bridge struct {
		Digest      [16]byte
		Declaration plan.Declaration
	}
	// Level announces a level. The client ignores snapshots before FirstSnapshot.
	Level struct {
		Name          string
		FirstSnapshot int64
		Number        uint32 // counts the changes of level, since names may repeat
	}
	// ShortLived is an entity of a reliable kind that has despawned, and that the client may have missed.
	ShortLived struct {
		Entity []byte // a snapshot.FullEntity
		Ticks  int64  // how long it lived
	}
	// EntityGone says that an entity despawned at Tick, and how many reliable messages were sent to it.
	EntityGone struct {
		ID, Messages uint32
		Tick         int64
	}
	// TargetGone says that an entity has despawned, to which a ClientAuthoritative component of this client's refers.
	TargetGone struct{ ID uint32 }
	// Family lists an entity's descendants as of a snapshot, when they have changed since it was sent.
	Family struct {
		Snapshot    int64
		Root        uint32
		Descendants []uint32
	}
	// Pace has the changes of the game's pace that the client has yet to be told. Each replaces those that were to come with or after it.
	Pace struct{ Changes []plan.PaceChange }
)

// Despawn is sent both ways. With it a client gives up an entity that it spawned, and the server refuses a Spawn.
type Despawn struct{ Key uint32 }

// ApplyTo gives the changes to an instance. It fails if they are not what a server sends.
func (m *Pace) ApplyTo(inst *plan.Instance) error {
	const maxTick = 1 << 48
	for _, c := range m.Changes {
		isSpeed := c.Speed == 0 || c.Speed >= plan.MinSpeed && c.Speed <= 1
		inRange := c.Number >= 0 && c.Number <= c.Tick && c.Tick < maxTick && c.Time >= 0 && c.Time < maxTick
		if !isSpeed || !inRange {
			return link.ErrMalformed
		}
		inst.ChangePace(c)
	}
	return nil
}

// types lists the control messages by their first byte.
var types = []reflect.Type{
	reflect.TypeFor[Hello](), reflect.TypeFor[Welcome](), reflect.TypeFor[Mismatch](), reflect.TypeFor[Level](), reflect.TypeFor[OversizeWrite](),
	reflect.TypeFor[Spawn](), reflect.TypeFor[Despawn](), reflect.TypeFor[ShortLived](), reflect.TypeFor[EntityGone](),
	reflect.TypeFor[TargetGone](), reflect.TypeFor[Family](), reflect.TypeFor[Pace](), reflect.TypeFor[Bridge](),
}

var packTypes = sync.OnceValue(func() (all []*pack.Type) {
	for _, t := range types {
		p, _ := pack.Compile(t, nil) // they hold plain data
		all = append(all, p)
	}
	return all
})

// Send queues the control message that msg points to, and returns its mark on Channel.
func Send(l *link.Link, msg any) (mark int64) {
	mark, _ = l.Send(Channel, Encode(msg)) // an internal channel is never full
	return mark
}

// Encode returns the control message that msg points to.
func Encode(msg any) []byte {
	v := reflect.ValueOf(msg)
	i := slices.Index(types, v.Type().Elem())
	data, _ := new(pack.Packer).Marshal(packTypes()[i], v, nil) // plain data always encodes
	return append([]byte{byte(i)}, data...)
}

// Read decodes a control message, and returns a pointer to it.
func Read(data []byte) (any, error) {
	if len(data) == 0 || int(data[0]) >= len(types) {
		return nil, link.ErrMalformed
	}
	v := reflect.New(types[data[0]])
	if err := new(pack.Packer).Unmarshal(packTypes()[data[0]], data[1:], v, nil); err != nil {
		return nil, fmt.Errorf("%w: %w", link.ErrMalformed, err)
	}
	return v.Interface(), nil
}

// Digest hashes a game's description.
func Digest(description []plan.DescriptionLine) [16]byte {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", description))
	return [16]byte(sum[:16])
}

// Difference lists the ways in which a client's description differs from the server's.
func Difference(server, client []plan.DescriptionLine) (lines []string) {
	find := func(description []plan.DescriptionLine, subject string) int {
		return slices.IndexFunc(description, func(t plan.DescriptionLine) bool { return t.Subject == subject })
	}
	for _, ours := range client {
		if i := find(server, ours.Subject); i < 0 {
			lines = append(lines, ours.Subject+" is missing on the server")
		} else if server[i].Detail != ours.Detail {
			lines = append(lines, fmt.Sprintf("%s is %q on the server and %q on the client", ours.Subject, server[i].Detail, ours.Detail))
		}
	}
	for _, theirs := range server {
		if find(client, theirs.Subject) < 0 {
			lines = append(lines, fmt.Sprintf("%.200s is missing on the client", theirs.Subject))
		}
	}
	return lines
}

// noteByte starts a note, which is a message between inspectors in an encoding of their own. A side without one ignores it.
const noteByte = 0xff

// SendNote queues a note.
func SendNote(l *link.Link, note []byte) {
	_, _ = l.Send(Channel, append([]byte{noteByte}, note...)) // an internal channel is never full
}

// ReadNote returns the note in a message or in its first fragment, and reports false if it is not a note.
func ReadNote(channel int, data []byte) (note []byte, ok bool) {
	if channel != Channel || len(data) == 0 || data[0] != noteByte {
		return nil, false
	}
	return data[1:], true
}
