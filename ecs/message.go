package ecs

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/pack"
	"github.com/oyako-net/oyako/internal/plan"
)

// The errors of sending a message.
var (
	// ErrQueueFull says that 4 MiB of messages already wait for a recipient. The others have got it.
	ErrQueueFull = plan.ErrQueueFull
	// ErrTooLarge says that a message encodes to more than 1 MiB.
	ErrTooLarge = plan.ErrTooLarge
	// ErrUnreachable says that the recipient has gone, or that this side cannot use the address.
	ErrUnreachable = plan.ErrUnreachable
)

// Delivery is what is promised for a type of message.
type Delivery uint8

const (
	// Ordered messages arrive once, in the order in which they were sent on their [Channel].
	Ordered = Delivery(plan.Ordered)
	// Unordered messages arrive once, each as soon as it can.
	Unordered = Delivery(plan.Unordered)
	// Unreliable messages arrive at most once.
	Unreliable = Delivery(plan.Unreliable)
	// Newest messages arrive at most once, and never after a later one of their type.
	Newest = Delivery(plan.Newest)
)

func (d Delivery) String() string {
	if d > Newest {
		return fmt.Sprintf("Delivery(%d)", uint8(d))
	}
	return [...]string{"Ordered", "Unordered", "Unreliable", "Newest"}[d]
}

// MessageOption is a setting of a message or request.
type MessageOption func(*message)

// Channel puts an [Ordered] message on a channel of that name. Channels do not wait for each other.
func Channel(name string) MessageOption { return func(m *message) { m.channel = name } }

// MessageName sets the name under which both sides know a message, where its type's name will not do.
func MessageName(name string) MessageOption { return func(m *message) { m.Name = name } }

type message struct {
	plan.Message
	channel string
}

// Received is a message at its handler.
type Received[T any] struct {
	Value T
	// From is the player who sent it, or [Nobody] for the server.
	From PeerID
	// Entity is the one that it was addressed to with [ToEntity], or nil.
	Entity *donburi.Entry
	// Early says that the server sent it before this client's first copy of Entity,
	// whose [ClientSimulated] components may therefore show its effect already.
	Early bool
}

// MessageType sends and handles messages of one type.
type MessageType[T any] struct {
	game               *Game
	message            *message
	onServer, onClient func(*Tick, Received[T])
}

// Message declares a type of message, named after T, that either side may send. It
// travels as MessagePack, and each side reads a donburi.Entity in it as its own.
func Message[T any](g *Game, d Delivery, opts ...MessageOption) *MessageType[T] {
	t := reflect.TypeFor[T]()
	m := &MessageType[T]{game: g, message: &message{Message: plan.Message{Name: t.Name(), Type: t, Delivery: plan.Delivery(d)}}}
	m.message.Deliver = m.deliver
	for _, set := range opts {
		set(m.message)
	}
	g.mustBeOpen("message " + m.message.Name)
	g.messages = append(g.messages, m.message)
	return m
}

// Send queues a message. In a replayed tick it does nothing, since that tick has sent it already.
func (m *MessageType[T]) Send(from Side, to Address, value T) error {
	site := m.siteOf(from)
	if site.Step.Mode == plan.Replay {
		return nil
	}
	if err := site.Driver.Send(&m.message.Message, to.address, reflect.ValueOf(&value)); err != nil {
		return fmt.Errorf("sending %s: %w", m.message.Name, err)
	}
	return nil
}

func (m *MessageType[T]) siteOf(s Side) *plan.Site {
	site := plan.Open(s)
	if i := m.message.Index; i >= len(site.Messages) || site.Messages[i] != &m.message.Message {
		panic(fmt.Sprintf("ecs: message %s belongs to game %q, not to %q", m.message.Name, m.game.name, site.Name))
	}
	return site
}

// OnServer declares the handler on every server of the game. Handlers run inside Update, between ticks.
func (m *MessageType[T]) OnServer(handle func(*Tick, Received[T])) {
	m.game.mustBeOpen("a handler of " + m.message.Name)
	m.onServer = handle
}

// OnClient declares the handler on every client of the game.
func (m *MessageType[T]) OnClient(handle func(*Tick, Received[T])) {
	m.game.mustBeOpen("a handler of " + m.message.Name)
	m.onClient = handle
}

// On sets the handler of one server or client, in place of the declared one.
func (m *MessageType[T]) On(s Side, handle func(*Tick, Received[T])) {
	plan.Kept[Tick](m.siteOf(s)).handlers[m.message.Index] = handle
}

// OnEntity sets the handler for what is addressed to one replicated entity, in place of any other.
func (m *MessageType[T]) OnEntity(e *donburi.Entry, handle func(*Tick, Received[T])) {
	meta := plan.MetaOf(e)
	if meta == nil {
		panic(fmt.Sprintf("ecs: an entity that is not replicated cannot handle %s; create it with Spawn", m.message.Name))
	}
	if meta.Handlers == nil {
		meta.Handlers = map[int]any{}
	}
	meta.Handlers[m.message.Index] = handle
}

func (m *MessageType[T]) deliver(site *plan.Site, from uint32, e *donburi.Entry, snapshot int64, value reflect.Value) bool {
	t := plan.Kept[Tick](site)
	handle := m.onClient
	if site.IsServer {
		handle = m.onServer
	}
	prefer := func(handlers map[int]any) {
		if own, _ := handlers[m.message.Index].(func(*Tick, Received[T])); own != nil {
			handle = own
		}
	}
	if prefer(t.handlers); e != nil {
		prefer(plan.MetaOf(e).Handlers)
	}
	if handle != nil {
		early := e != nil && !site.IsServer && site.TickOf(snapshot) <= plan.MetaOf(e).SeededAt
		handle(t, Received[T]{*value.Interface().(*T), PeerID(from), e, early})
	}
	return handle != nil
}

func (c *compiler) addMessages(messages []*message) {
	type route struct {
		plan.Delivery
		name string
	}
	var routes []route
	for i, m := range slices.SortedStableFunc(slices.Values(messages), func(a, b *message) int { return cmp.Compare(a.Name, b.Name) }) {
		var err error
		if m.Packed, err = pack.Inspect(m.Type, reflect.TypeFor[donburi.Entity]()); err == nil {
			m.Untrusted = new(*m.Packed)
			m.Untrusted.Finite = true
		}
		switch {
		case m.Name == "":
			c.failf("a message of type %s has no name; give it one with ecs.MessageName", m.Type)
		case i > 0 && c.Messages[i-1].Name == m.Name:
			c.failf("two messages are called %s; give one of them another name with ecs.MessageName", m.Name)
		case err != nil:
			c.failf("message %s cannot be encoded: %w", m.Name, err)
		case m.Delivery > plan.Newest:
			c.failf("message %s has %s; use Ordered, Unordered, Unreliable or Newest", m.Name, Delivery(m.Delivery))
		case m.channel != "" && m.Delivery != plan.Ordered:
			c.failf("message %s is %s, so it waits for no other; drop its Channel", m.Name, Delivery(m.Delivery))
		}
		r := route{m.Delivery, m.channel}
		if m.Delivery == plan.Newest {
			r.name = m.Name
		}
		if m.Index, m.Channel = i, slices.Index(routes, r); m.Channel < 0 {
			m.Channel, routes, c.Channels = len(routes), append(routes, r), append(c.Channels, m.Delivery)
		}
		c.Messages = append(c.Messages, &m.Message)
	}
}
