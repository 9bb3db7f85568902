package ecs

import (
	"errors"
	"fmt"
	"reflect"
	"time"

	"github.com/oyako-net/oyako/internal/ecs/plan"
)

var (
	// ErrTimeout says that a request was not answered in time. It may still have been carried out.
	ErrTimeout = errors.New("request timed out")
	// ErrRefused matches the error of a request that the other side has refused, or has no handler for.
	// The error's text ends with the reason.
	ErrRefused = errors.New("request refused")
)

// maxTimeout caps a timeout, so that its deadline cannot overflow.
const maxTimeout = 100 * 365 * 24 * time.Hour

// RequestType sends and answers requests of one type. Call a method that takes a [Side] only from that side's goroutine.
type RequestType[Question, Answer any] struct {
	question *MessageType[question[Question]]
	answer   *MessageType[answer[Answer]]
}

// question is the message that carries a request.
type question[T any] struct {
	ID   uint64
	Body T
}

// answer is the message that carries the outcome of the question with the same ID. Refusal is nil unless that was refused.
type answer[T any] struct {
	ID      uint64
	Body    T
	Refusal *string
}

// Request declares a type of request, named after Question, that either side may send to the other.
// Questions and answers travel as [Ordered] messages.
func Request[Question, Answer any](g *Game, opts ...MessageOption) *RequestType[Question, Answer] {
	name := reflect.TypeFor[Question]().Name()
	opts = append([]MessageOption{Name(name)}, dropNilOptions(g, "request "+name, opts)...)
	r := &RequestType[Question, Answer]{question: Message[question[Question]](g, Ordered, opts...)}
	r.answer = Message[answer[Answer]](g, Ordered, append(opts, Name(r.question.message.Name+" answer"))...)
	onAnswer := func(t *Tick, got Received[answer[Answer]]) {
		done, _ := t.inst().Requests.Take(got.Value.ID, uint32(got.From), r).(func(*Tick, Answer, error))
		switch {
		case done == nil: // it has timed out
		case got.Value.Refusal != nil:
			done(t, got.Value.Body, fmt.Errorf("%w: %s", ErrRefused, *got.Value.Refusal))
		default:
			done(t, got.Value.Body, nil)
		}
	}
	plan.SetPrivate(r.answer, onAnswer)
	plan.SetPrivate(r.question, r.questionHandler(nil))
	return r
}

// Ask sends a question to [ToServer], [ToPeer] or [ToOwner]. It fails if the timeout is not above 0, or done is nil.
//
// Done is called once, inside a later Update, with the answer or with an error that matches [ErrRefused] or [ErrTimeout].
// It is not called if Ask fails, or if the tick is a replay.
func (r *RequestType[Question, Answer]) Ask(from Side, to Address, q Question, timeout time.Duration, done func(*Tick, Answer, error)) error {
	inst := r.question.instanceOf(from)
	t, requests := tickOf(inst), &inst.Requests
	if addressType := to.address.Type; addressType != plan.ToServer && addressType != plan.ToPeer {
		return fmt.Errorf("asking %s: %w: a request goes to the server or to one player", r.question.message.Name, ErrUnreachable)
	}
	if timeout <= 0 || done == nil {
		return fmt.Errorf("asking %s: a request needs a timeout above 0 and a function for its outcome; send a message if no answer is wanted", r.question.message.Name)
	}
	requests.LastID++
	if err := r.question.Send(from, to, question[Question]{requests.LastID, q}); err != nil || t.IsReplay() {
		return err
	}
	requests.Pending = append(requests.Pending, plan.Request{
		ID: requests.LastID, Peer: to.address.Peer, Type: r, Deadline: inst.Now + min(timeout, maxTimeout), Done: done,
		TimeOut: func() { done(t, *new(Answer), ErrTimeout) },
	})
	return nil
}

// OnServer declares the one handler for every server of the game. The handler answers through the [Reply], at once or later.
func (r *RequestType[Question, Answer]) OnServer(handle func(*Tick, Received[Question], *Reply[Answer])) {
	r.question.OnServer(r.questionHandler(handle))
}

// OnClient declares the one handler for every client of the game.
func (r *RequestType[Question, Answer]) OnClient(handle func(*Tick, Received[Question], *Reply[Answer])) {
	r.question.OnClient(r.questionHandler(handle))
}

// On sets the handler of one server or client, in place of the declared one.
func (r *RequestType[Question, Answer]) On(s Side, handle func(*Tick, Received[Question], *Reply[Answer])) {
	r.question.On(s, r.questionHandler(handle))
}

// questionHandler turns a request handler into a handler of the question message. If handle is nil, the result refuses every request.
func (r *RequestType[Question, Answer]) questionHandler(handle func(*Tick, Received[Question], *Reply[Answer])) func(*Tick, Received[question[Question]]) {
	return func(t *Tick, got Received[question[Question]]) {
		reply := &Reply[Answer]{inst: t.inst(), message: r.answer.message, to: ToServer(), id: got.Value.ID}
		if t.IsServer() {
			reply.to = ToPeer(got.From)
		}
		if handle == nil {
			reply.Refuse("the other side has no handler for it")
			return
		}
		handle(t, Received[Question]{Value: got.Value.Body, From: got.From}, reply)
	}
}

// Reply answers one request. It may be kept, and used from any later system or callback of the side that was
// asked, but only on that side's goroutine. Only the first Send or Refuse has any effect.
//
// A reply that is never used needs no cleanup, and the request times out.
// The request also times out if the answer comes too late, or cannot be sent.
type Reply[Answer any] struct {
	inst    *plan.Instance
	message *messageDecl
	to      Address
	id      uint64
	used    bool
}

// Send gives the answer. If that cannot be sent, say because it is too large, the request is refused with that reason.
func (r *Reply[Answer]) Send(value Answer) { r.sendOnce(answer[Answer]{Body: value}) }

// Refuse gives the asker an error that matches [ErrRefused], with the reason in its text.
func (r *Reply[Answer]) Refuse(reason string) { r.sendOnce(answer[Answer]{Refusal: &reason}) }

// sendOnce sends the answer unless the reply has been used. Unlike MessageType.Send it also sends
// in a replayed tick: if the reply is still unused, the first run of that tick did not send it.
func (r *Reply[Answer]) sendOnce(a answer[Answer]) {
	if r.used {
		return
	}
	r.used = true
	send := func(a answer[Answer]) error {
		a.ID = r.id
		return r.inst.Driver.Send(&r.message.Message, r.to.address, reflect.ValueOf(&a))
	}
	if err := send(a); err != nil {
		_ = send(answer[Answer]{Refusal: new(err.Error())}) // if this fails too, the asker's timeout tells it
	}
}
