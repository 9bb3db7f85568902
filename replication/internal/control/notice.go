// Package control is what a server and a client tell each other outside the game:
// a byte that says which notice it is, then its fields in MessagePack.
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

// Channel is the link's channel for notices.
const Channel = 0

// MaxToken is the longest token that a client may present.
const MaxToken = 8 << 10

// From a client.
type (
	// Hello opens a session.
	Hello struct {
		Digest [16]byte
		Token  string
	}
	// OversizeWrite is an uplink record that is too large for a datagram.
	OversizeWrite struct{ Record []byte }
	// Spawn asks for an entity of a ClientSpawned kind. Values holds its ClientAuthoritative components.
	Spawn struct {
		Kind   int
		Key    uint32
		Values []byte
	}
)

// From the server.
type (
	// Welcome admits a client.
	Welcome struct {
		Peer   uint32
		Secret Secret
		Level  Level
	}
	// Mismatch answers a Hello with another digest.
	Mismatch struct{ Description []plan.DescriptionLine }
	// Level says that only snapshots from Floor on count.
	Level struct {
		Name          string
		FirstSnapshot int64
	}
	// ShortLived is an entity of a reliable kind that has gone, and that the client may have missed.
	ShortLived struct {
		Entity []byte
		Ticks  int64
	}
	// EntityGone says that an entity has gone at Tick, after so many reliable messages to it.
	EntityGone struct {
		ID, Messages uint32
		Tick         int64
	}
)

// Despawn gives up, from a client, an entity that it spawned. From the server it refuses one.
type Despawn struct{ Key uint32 }

var types = []reflect.Type{
	reflect.TypeFor[Hello](), reflect.TypeFor[Welcome](), reflect.TypeFor[Mismatch](), reflect.TypeFor[Level](), reflect.TypeFor[OversizeWrite](),
	reflect.TypeFor[Spawn](), reflect.TypeFor[Despawn](), reflect.TypeFor[ShortLived](), reflect.TypeFor[EntityGone](),
}

var packed = sync.OnceValue(func() (all []*pack.Type) {
	for _, t := range types {
		p, _ := pack.Inspect(t, nil) // they hold plain data
		all = append(all, p)
	}
	return all
})

// Send queues the notice that n points to, and returns its mark on Channel.
func Send(l *link.Link, n any) (mark int64) {
	mark, _ = l.Send(Channel, encode(n)) // a paced channel is never full
	return mark
}

func encode(n any) []byte {
	v := reflect.ValueOf(n)
	i := slices.Index(types, v.Type().Elem())
	data, _ := new(pack.Packer).Marshal(packed()[i], v, nil) // plain data always encodes
	return append([]byte{byte(i)}, data...)
}

// Read returns a pointer to a notice.
func Read(data []byte) (any, error) {
	if len(data) == 0 || int(data[0]) >= len(types) {
		return nil, link.ErrMalformed
	}
	v := reflect.New(types[data[0]])
	if err := new(pack.Packer).Unmarshal(packed()[data[0]], data[1:], v, nil); err != nil {
		return nil, fmt.Errorf("%w: %w", link.ErrMalformed, err)
	}
	return v.Interface(), nil
}

// Digest sums up a description.
func Digest(description []plan.DescriptionLine) [16]byte {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", description))
	return [16]byte(sum[:16])
}

// Difference says in what a client's description departs from the server's.
func Difference(server, client []plan.DescriptionLine) (lines []string) {
	find := func(terms []plan.DescriptionLine, subject string) int {
		return slices.IndexFunc(terms, func(t plan.DescriptionLine) bool { return t.Subject == subject })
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
