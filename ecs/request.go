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
	// ErrRefused matches the error of a request that the other side has refused, or has no handler for. Its text ends with the reason.
	ErrRefused = errors.New("request refused")
)

// forever caps a timeout, so that its deadline cannot overflow.
const forever = 100 * 365 * 24 * time.Hour

// RequestType sends and answers requests of one type. A method that takes a [Side] belongs to that side's goroutine.
type RequestType[Question, Answer any] struct {
	question *MessageType[question[Question]]
	answer   *MessageType[answer[Answer]]
}

type question[T any] struct {
	ID   uint64
	Body T
}

type answer[T any] struct {
	ID      uint64
	Body    T
	Refusal *string
}

// Request declares a question, after which it is named, that either side may
// put to the other. Questions and answers travel as [Ordered] messages.
func Request[Question, Answer any](g *Game, opts ...MessageOption) *RequestType[Question, Answer] {
	name := reflect.TypeFor[Question]().Name()
	opts = append([]MessageOption{Name(name)}, given(g, "request "+name, opts)...)
	r := &RequestType[Question, Answer]{question: Message[question[Question]](g, Ordered, opts...)}
	r.answer = Message[answer[Answer]](g, Ordered, append(opts, Name(r.question.message.Name+" answer"))...)
	settle := func(t *Tick, got Received[answer[Answer]]) {
		done, _ := t.inst().Requests.Take(got.Value.ID, uint32(got.From), r).(func(*Tick, Answer, error))
		switch {
		case done == nil: // it has timed out
		case got.Value.Refusal != nil:
			done(t, got.Value.Body, fmt.Errorf("%w: %s", ErrRefused, *got.Value.Refusal))
		default:
			done(t, got.Value.Body, nil)
		}
	}
	plan.SetPrivate(r.answer, settle)
	plan.SetPrivate(r.question, r.answering(nil))
	return r
}

// Ask puts a question to [ToServer], [ToPeer] or [ToOwner]. Unless Ask fails or the
// tick is a replay, done is called once, inside a later Update: with the answer,
// or with an error that matches [ErrRefused] or [ErrTimeout].
// Ask fails if the timeout is not above 0, or done is nil.
func (r *RequestType[Question, Answer]) Ask(from Side, to Address, q Question, timeout time.Duration, done func(*Tick, Answer, error)) error {
	inst := plan.InstanceOf(from)
	t, requests := tickOf(inst), &inst.Requests
	if reach := to.address.Type; reach != plan.ToServer && reach != plan.ToPeer {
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
		ID: requests.LastID, Peer: to.address.Peer, Type: r, Deadline: inst.Now + min(timeout, forever), Done: done,
		TimeOut: func() { done(t, *new(Answer), ErrTimeout) },
	})
	return nil
}

// OnServer declares the one handler on every server of the game. It answers through the reply, at once or later.
func (r *RequestType[Question, Answer]) OnServer(handle func(*Tick, Received[Question], *Reply[Answer])) {
	r.question.OnServer(r.answering(handle))
}

// OnClient declares the one handler on every client of the game.
func (r *RequestType[Question, Answer]) OnClient(handle func(*Tick, Received[Question], *Reply[Answer])) {
	r.question.OnClient(r.answering(handle))
}

// On sets the handler of one server or client, in place of the declared one.
func (r *RequestType[Question, Answer]) On(s Side, handle func(*Tick, Received[Question], *Reply[Answer])) {
	r.question.On(s, r.answering(handle))
}

func (r *RequestType[Question, Answer]) answering(handle func(*Tick, Received[Question], *Reply[Answer])) func(*Tick, Received[question[Question]]) {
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
