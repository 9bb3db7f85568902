package ecs

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// The errors of sending a message.
var (
	// ErrQueueFull says that 4 MiB of messages already wait for a recipient. The others have got it.
	ErrQueueFull = errors.New("message queue is full")
	// ErrTooLarge says that a message encodes to more than 1 MiB.
	ErrTooLarge = errors.New("message is too large")
	// ErrUnreachable says that the recipient has gone, or that this side cannot use the address.
	ErrUnreachable = errors.New("message cannot reach its address")
)

// Delivery is what is promised for a type of message. A type has exactly one.
type Delivery uint32

const (
	// Ordered messages arrive once, in the order in which they were sent on their [Channel].
	Ordered Delivery = 1 << iota
	// Unordered messages arrive once, each as soon as it can.
	Unordered
	// Unreliable messages arrive at most once.
	Unreliable
	// Sequenced messages arrive at most once, and never after a later one of their type.
	Sequenced
)

// deliveries is indexed by plan.Delivery.
var deliveries = []Delivery{Ordered, Unordered, Unreliable, Sequenced}

// String returns the constant's name.
func (d Delivery) String() string {
	if i := slices.Index(deliveries, d); i >= 0 {
		return [...]string{"Ordered", "Unordered", "Unreliable", "Sequenced"}[i]
	}
	return fmt.Sprintf("Delivery(%d)", uint32(d))
}

// MessageOption is a setting of a message or request: [Name] or [Channel].
type MessageOption interface{ applyToMessage(*message) }

// Channel puts an [Ordered] message on a channel of that name. Channels do not wait for each other.
func Channel(name string) MessageOption { return channel(name) }

type channel string

func (c channel) applyToMessage(m *message) { m.channel = string(c) }

type message struct {
	plan.Message
	delivery Delivery
	channel  string
}

// Received is a message at its handler.
type Received[T any] struct {
	Value T
	// From is the player who sent it, or [Nobody] for the server.
	From PeerID
	// Entry is the entity that it was addressed to with [ToEntity], or nil.
	Entry *donburi.Entry
	// Early says that the server sent it before this client's first copy of the entity,
	// whose [ClientSimulated] components may therefore show its effect already.
	Early bool
}

// MessageType sends and handles messages of one type. A method that takes a [Side] or an entry belongs to that one's goroutine.
type MessageType[T any] struct {
	fallback[T]
	game               *Game
	message            *message
	onServer, onClient func(*Tick, Received[T])
}

// fallback holds the handler for a side that has no other, or nil.
type fallback[T any] = plan.Private[func(*Tick, Received[T])]

// Message declares a type of message, named after T, that either side may send. It
// travels as MessagePack, and each side reads a donburi.Entity in it as its own.
func Message[T any](g *Game, d Delivery, opts ...MessageOption) *MessageType[T] {
	t := reflect.TypeFor[T]()
	m := &MessageType[T]{game: g, message: &message{Message: plan.Message{Name: t.Name(), Type: t}, delivery: d}}
	m.message.Delivery = plan.Delivery(max(slices.Index(deliveries, d), 0))
	m.message.Deliver = m.deliver
	g.mustBeOpen("message " + m.message.Name)
	for _, opt := range given(g, "message "+m.message.Name, opts) {
		opt.applyToMessage(m.message)
	}
	g.messages = append(g.messages, m.message)
	return m
}

// Send queues a message. In a replayed tick it does nothing, since that tick has sent it already.
func (m *MessageType[T]) Send(from Side, to Address, value T) error {
	inst := m.instanceOf(from)
	if inst.Pass.Mode == plan.Replay {
		return nil
	}
	if err := inst.Driver.Send(&m.message.Message, to.address, reflect.ValueOf(&value)); err != nil {
		return fmt.Errorf("sending %s: %w", m.message.Name, err)
	}
	return nil
}

func (m *MessageType[T]) instanceOf(s Side) *plan.Instance {
	inst := plan.InstanceOf(s)
	if i := m.message.Index; i >= len(inst.Messages) || inst.Messages[i] != &m.message.Message {
		panic(fmt.Sprintf("ecs: message %s belongs to game %q, not to %q", m.message.Name, m.game.name, inst.Name))
	}
	return inst
}

// OnServer declares the one handler on every server of the game; a second is a mistake. Handlers run inside Update, between ticks.
func (m *MessageType[T]) OnServer(handle func(*Tick, Received[T])) {
	m.declare("OnServer", &m.onServer, handle)
}

// OnClient declares the one handler on every client of the game.
func (m *MessageType[T]) OnClient(handle func(*Tick, Received[T])) {
	m.declare("OnClient", &m.onClient, handle)
}

func (m *MessageType[T]) declare(method string, place *func(*Tick, Received[T]), handle func(*Tick, Received[T])) {
	g := m.game
	if g.mustBeOpen("a handler of " + m.message.Name); *place != nil {
		g.mistakes = append(g.mistakes, fmt.Errorf("message %s is given two handlers with %s; join them into one", m.message.Name, method))
	}
	*place = handle
}

// On sets the handler of one server or client, in place of the declared one.
func (m *MessageType[T]) On(s Side, handle func(*Tick, Received[T])) {
	m.instanceOf(s).Handlers[m.message.Index] = handle
}

// OnEntity sets the handler for what is addressed to one replicated entity, in place of any other.
// It panics if the entity is not replicated.
func (m *MessageType[T]) OnEntity(e *donburi.Entry, handle func(*Tick, Received[T])) {
	meta := plan.LiveMeta(e)
	if meta == nil {
		panic(fmt.Sprintf("ecs: an entity that is not replicated cannot handle %s; create it with Spawn", m.message.Name))
	}
	if meta.Handlers == nil {
		meta.Handlers = map[int]any{}
	}
	meta.Handlers[m.message.Index] = handle
}

func (m *MessageType[T]) deliver(inst *plan.Instance, from uint32, e *donburi.Entry, snapshot int64, value reflect.Value) bool {
	t := tickOf(inst)
	handle := m.onClient
	if inst.IsServer {
		handle = m.onServer
	}
	prefer := func(handlers map[int]any) {
		if own, _ := handlers[m.message.Index].(func(*Tick, Received[T])); own != nil {
			handle = own
		}
	}
	if prefer(inst.Handlers); e != nil {
		prefer(plan.MetaOf(e).Handlers)
	}
	if handle == nil {
		handle = plan.Unwrap(m.fallback)
	}
	if handle != nil {
		early := e != nil && !inst.IsServer && inst.TickOf(snapshot) <= plan.MetaOf(e).FirstTick
		handle(t, Received[T]{*value.Interface().(*T), PeerID(from), e, early})
	}
	return handle != nil
}
