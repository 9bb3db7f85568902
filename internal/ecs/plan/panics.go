package plan

import (
	"fmt"
	"runtime/debug"

	"github.com/yohamta/donburi"
)

// This file lets an instance go on after a panic in the game's code, which the game has recovered from.

// CallQueue holds the calls of the game's callbacks that are due. The zero value is ready.
type CallQueue struct{ calls []func() }

// Add queues a call.
func (q *CallQueue) Add(call func()) { q.calls = append(q.calls, call) }

// Run makes the calls in order. Each leaves the queue first, so after a panic the next Run goes on with the one behind it.
func (q *CallQueue) Run() {
	for len(q.calls) > 0 {
		call := q.calls[0]
		q.calls[0] = nil
		q.calls = q.calls[1:]
		call()
	}
}

// HoldPanic is deferred around a function of the game's that runs in the middle of work which cannot be
// left half done, such as a snapshot. Inside an Update it recovers a panic, and keeps the first for RaiseHeldPanic.
func (inst *Instance) HoldPanic() {
	if !inst.Updating {
		return
	}
	if cause := recover(); cause != nil {
		inst.hold(cause)
	}
}

// HoldPanicFor is HoldPanic for the instance that has an entity. It looks that up only after a panic.
func HoldPanicFor(e *donburi.Entry) {
	cause := recover()
	if cause == nil {
		return
	}
	m := LiveMeta(e)
	if m == nil || m.Instance == nil || !m.Instance.Updating {
		panic(cause)
	}
	m.Instance.hold(cause)
}

// hold runs while the stack still has the function that panicked.
func (inst *Instance) hold(cause any) {
	if inst.heldPanic != nil {
		return
	}
	err, ok := cause.(error)
	if !ok {
		err = fmt.Errorf("%v", cause)
	}
	inst.heldPanic = fmt.Errorf("%w\n\nthe game's code panicked earlier in this Update, at:\n%s", err, debug.Stack())
}

// RaiseHeldPanic panics with an error that has the value and the stack of the held panic, if there is one. It ends an Update.
func (inst *Instance) RaiseHeldPanic() {
	held := inst.heldPanic
	inst.heldPanic = nil
	if held != nil {
		panic(held)
	}
}
