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
	// ErrQueueFull says that 4 MiB of messages already wait for a recipient. The message still goes to any other recipients.
	ErrQueueFull = errors.New("message queue is full")
	// ErrTooLarge says that a message encodes to more than 1 MiB.
	ErrTooLarge = errors.New("message is too large")
	// ErrUnreachable says that the recipient has gone, or that this side cannot use the address.
	ErrUnreachable = errors.New("message cannot reach its address")
)

// Delivery is the guarantee with which a type of message is sent. Each type has exactly one.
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
type MessageOption interface{ applyToMessage(*messageDecl) }

// Channel puts an [Ordered] message on a channel of that name. Channels do not wait for each other.
func Channel(name string) MessageOption { return channelOption(name) }

type channelOption string

func (c channelOption) applyToMessage(m *messageDecl) { m.channel = string(c) }

// messageDecl is a type of message as the game declared it. The compiler completes the plan.Message in place.
type messageDecl struct {
	plan.Message
	delivery Delivery // as given, so it may be invalid
	channel  string   // from Channel
}

// Received is what a handler is given: a message, and where it came from.
type Received[T any] struct {
	Value T
	// From is the player who sent it, or [Nobody] for the server.
	From PeerID
	// Entry is the entity that it was addressed to with [ToEntity], or nil.
	Entry *donburi.Entry
	// Early says that the server sent the message before this client's first copy of the entity.
	// The entity's [ClientSimulated] components may therefore show the message's effect already.
	Early bool
}

// MessageType sends and handles messages of one type.
// Call a method that takes a [Side] or an entry only from the goroutine of that side or entry.
type MessageType[T any] struct {
	fallback[T]
	game               *Game
	message            *messageDecl
	onServer, onClient func(*Tick, Received[T])
}

// fallback holds the handler for a side that has no other, or nil. Request and systems.Hits set it.
type fallback[T any] = plan.Private[func(*Tick, Received[T])]

// Message declares a type of message, named after T, that either side may send. It is encoded as MessagePack.
// A donburi.Entity in it is a reference, which the receiver reads as its own copy of that entity.
func Message[T any](g *Game, d Delivery, opts ...MessageOption) *MessageType[T] {
	t := reflect.TypeFor[T]()
	m := &MessageType[T]{game: g, message: &messageDecl{Message: plan.Message{Name: t.Name(), Type: t}, delivery: d}}
	m.message.Delivery = plan.Delivery(max(slices.Index(deliveries, d), 0))
	m.message.Deliver = m.deliver
	g.mustBeOpen("message " + m.message.Name)
	for _, opt := range dropNilOptions(g, "message "+m.message.Name, opts) {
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

// instanceOf returns a side's instance. It panics if the side is nil, or runs another game.
func (m *MessageType[T]) instanceOf(s Side) *plan.Instance {
	if plan.IsNil(s) {
		panic(fmt.Sprintf("ecs: message %s was given a nil side; give it the system's tick, the server or the client", m.message.Name))
	}
	inst := plan.InstanceOf(s)
	if i := m.message.Index; i >= len(inst.Messages) || inst.Messages[i] != &m.message.Message {
		panic(fmt.Sprintf("ecs: message %s belongs to game %q, not to %q", m.message.Name, m.game.name, inst.Name))
	}
	return inst
}

// OnServer declares the handler for every server of the game. Declaring a second one is a mistake.
// Handlers run inside Update, between ticks.
func (m *MessageType[T]) OnServer(handle func(*Tick, Received[T])) {
	m.declare("OnServer", &m.onServer, handle)
}

// OnClient declares the handler for every client of the game. Declaring a second one is a mistake.
func (m *MessageType[T]) OnClient(handle func(*Tick, Received[T])) {
	m.declare("OnClient", &m.onClient, handle)
}

func (m *MessageType[T]) declare(method string, declared *func(*Tick, Received[T]), handle func(*Tick, Received[T])) {
	g := m.game
	g.mustBeOpen("a handler of " + m.message.Name)
	if *declared != nil {
		g.mistakes = append(g.mistakes, fmt.Errorf("message %s is given two handlers with %s; join them into one", m.message.Name, method))
	}
	*declared = handle
}

// On sets the handler of one server or client, in place of the declared one.
func (m *MessageType[T]) On(s Side, handle func(*Tick, Received[T])) {
	m.instanceOf(s).Handlers[m.message.Index] = handle
}

// OnEntity sets the handler for messages addressed to one replicated entity, in place of any other handler.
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

// deliver is the plan.Message's Deliver. It calls the first handler that is set: the entity's, the side's, the declared one or the fallback.
func (m *MessageType[T]) deliver(inst *plan.Instance, from uint32, e *donburi.Entry, snapshot int64, value reflect.Value) bool {
	handle := m.onClient
	if inst.IsServer {
		handle = m.onServer
	}
	prefer := func(handlers map[int]any) {
		if own, _ := handlers[m.message.Index].(func(*Tick, Received[T])); own != nil {
			handle = own
		}
	}
	prefer(inst.Handlers)
	if e != nil {
		prefer(plan.MetaOf(e).Handlers)
	}
	if handle == nil {
		handle = plan.Unwrap(m.fallback)
	}
	if handle != nil {
		early := e != nil && !inst.IsServer && inst.TickOfSnapshot(snapshot) <= plan.MetaOf(e).FirstTick
		handle(tickOf(inst), Received[T]{Value: *value.Interface().(*T), From: PeerID(from), Entry: e, Early: early})
	}
	return handle != nil
}
