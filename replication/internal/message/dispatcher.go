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

// Dispatcher turns values into letters and back. It belongs to one server or client.
type Dispatcher struct {
	Instance *plan.Instance
	Env      *schema.Env
	Log      *slog.Logger
	// Intercept, if set, handles every message in place of the game's handlers.
	Intercept func(m *plan.Message, target *donburi.Entry, value reflect.Value) (handled bool)

	packer pack.Packer
}

// Encode encodes the message that value points to. Awaited lists every entity that it is addressed or refers to.
func (c *Dispatcher) Encode(m *plan.Message, target uint32, value reflect.Value) (l Envelope, err error) {
	l = Envelope{Message: m, Target: target, Tick: c.Instance.Pass.Tick}
	note := func(id uint32) uint32 {
		if id != 0 && len(l.Awaited) < maxAwaited && !slices.Contains(l.Awaited, id) {
			l.Awaited = append(l.Awaited, id)
		}
		return id
	}
	note(target)
	body, err := c.packer.Marshal(typeOf(m, c.Instance.IsServer), value, func(local uint64) uint32 { return note(c.Env.ToWire(local)) })
	if len(body) > plan.MaxMessage {
		err = fmt.Errorf("%w: it encodes to %d bytes, and %d is the most", ecs.ErrTooLarge, len(body), plan.MaxMessage)
	}
	if err == nil {
		l.Body = slices.Clone(body)
	}
	return l, err
}

// Decode decodes a letter's body.
func (c *Dispatcher) Decode(l *Envelope) (reflect.Value, error) {
	value := reflect.New(l.Message.Type)
	return value, c.packer.Unmarshal(typeOf(l.Message, !c.Instance.IsServer), l.Body, value, c.Env.FromWire)
}

func typeOf(m *plan.Message, fromServer bool) *pack.Type {
	if fromServer {
		return m.Packed
	}
	return m.Untrusted
}

// Deliver hands a message to its handler. Target is nil if it has none, or if that has gone.
// A message that cannot be delivered is counted in undelivered, which is its session's.
func (c *Dispatcher) Deliver(l *Envelope, from uint32, target *donburi.Entry, undelivered *int64) {
	value, err := c.Decode(l)
	var problem string
	switch {
	case err != nil:
		problem = err.Error()
	case l.Target != 0 && target == nil:
		problem = "its entity has gone"
	case !c.handle(l, from, target, value):
		problem = "it has no handler on this side"
	default:
		return
	}
	*undelivered++
	if n := *undelivered; n&(n-1) == 0 { // at powers of two only, so that a peer cannot fill the log
		c.Log.Warn("a message was not delivered", "message", l.Message.Name, "from", from, "why", problem, "so_far", n)
	}
}

func (c *Dispatcher) handle(l *Envelope, from uint32, target *donburi.Entry, value reflect.Value) (handled bool) {
	if c.Intercept != nil {
		return c.Intercept(l.Message, target, value)
	}
	return l.Message.Deliver(c.Instance, from, target, l.Snapshot, value)
}

// Unreachable returns the error for a message that cannot be sent to its address.
func Unreachable(why string) error { return fmt.Errorf("%w: %s", ecs.ErrUnreachable, why) }
