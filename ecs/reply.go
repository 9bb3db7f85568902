package ecs

import (
	"reflect"

	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// Reply answers one request. It may be kept, and used from any later system or callback of the side that was
// asked, but only on that side's goroutine. The first Send or Refuse counts, and any other does nothing.
//
// A reply that is dropped costs nothing: the asker times out. So it does if the answer comes too late, or cannot be sent.
type Reply[Answer any] struct {
	inst    *plan.Instance
	message *message
	to      Address
	id      uint64
	used    bool
}

// Send gives the answer. One that cannot travel, being too large say, becomes a refusal with that reason.
func (r *Reply[Answer]) Send(value Answer) { r.settle(answer[Answer]{Body: value}) }

// Refuse gives the asker an error that matches [ErrRefused], with the reason in its text.
func (r *Reply[Answer]) Refuse(reason string) { r.settle(answer[Answer]{Refusal: &reason}) }

// settle sends in a replayed tick too, since the first run of that tick has not if the reply is still unused.
func (r *Reply[Answer]) settle(a answer[Answer]) {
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
