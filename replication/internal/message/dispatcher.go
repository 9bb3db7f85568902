package message

import (
	"fmt"
	"log/slog"
	"reflect"
	"slices"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/internal/codec/pack"
	"github.com/oyako-net/oyako/internal/codec/schema"
	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// Dispatcher encodes values into envelopes, and decodes those for the game's handlers. It belongs to one server or client.
type Dispatcher struct {
	Instance *plan.Instance
	Env      *schema.Env
	Log      *slog.Logger
	// Intercept, if set, handles every message in place of the game's handlers.
	Intercept func(m *plan.Message, target *donburi.Entry, value reflect.Value) (handled bool)

	packer pack.Packer
}

// Encode encodes the message that value points to. The envelope's Awaited lists every entity that it is addressed or refers to.
func (d *Dispatcher) Encode(m *plan.Message, target uint32, value reflect.Value) (e Envelope, err error) {
	e = Envelope{Message: m, Target: target, Tick: d.Instance.Pass.Tick}
	await := func(id uint32) uint32 {
		if id != 0 && len(e.Awaited) < maxAwaited && !slices.Contains(e.Awaited, id) {
			e.Awaited = append(e.Awaited, id)
		}
		return id
	}
	await(target)
	body, err := d.packer.Marshal(packType(m, d.Instance.IsServer), value, func(local uint64) uint32 { return await(d.Env.ToWire(local)) })
	if len(body) > plan.MaxMessageBytes {
		err = fmt.Errorf("%w: it encodes to %d bytes, and %d is the most", ecs.ErrTooLarge, len(body), plan.MaxMessageBytes)
	}
	if err == nil {
		e.Body = slices.Clone(body)
	}
	return e, err
}

func packType(m *plan.Message, fromServer bool) *pack.Type {
	if fromServer {
		return m.Packed
	}
	return m.Untrusted
}

// Deliver decodes a message and calls its handler. Target is nil if it has none, or if that has gone.
// A message that cannot be delivered is counted in undelivered, which is its session's.
func (d *Dispatcher) Deliver(e *Envelope, from uint32, target *donburi.Entry, undelivered *int64) {
	if e.Message.Deliver == nil {
		return // this version does without it
	}
	value := reflect.New(e.Message.Type)
	err := d.packer.Unmarshal(packType(e.Message, !d.Instance.IsServer), e.Body, value, d.Env.FromWire)
	var problem string
	switch {
	case err != nil:
		problem = err.Error()
	case e.Target != 0 && target == nil:
		problem = "its entity has gone"
	case !d.handle(e, from, target, value):
		problem = "it has no handler on this side"
	default:
		return
	}
	*undelivered++
	if n := *undelivered; n&(n-1) == 0 { // at powers of two only, so that a peer cannot fill the log
		d.Log.Warn("a message was not delivered", "message", e.Message.Name, "from", from, "why", problem, "so_far", n)
	}
}

func (d *Dispatcher) handle(e *Envelope, from uint32, target *donburi.Entry, value reflect.Value) (handled bool) {
	if d.Intercept != nil {
		return d.Intercept(e.Message, target, value)
	}
	return e.Message.Deliver(d.Instance, from, target, e.Snapshot, value)
}

// Unreachable returns the error for a message that cannot be sent to its address.
func Unreachable(why string) error { return fmt.Errorf("%w: %s", ecs.ErrUnreachable, why) }
