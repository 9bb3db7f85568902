package serverworld

import (
	"context"
	"sync/atomic"

	"github.com/oyako-net/oyako/replication/internal/session"
)

// TaskQueue runs other goroutines' functions on the one that calls Update. A server has one, and so has an inspector.
type TaskQueue struct {
	tasks   chan func() // unbuffered: a task is either handed over and run, or withdrawn, never both
	closed  chan struct{}
	callers atomic.Int64 // goroutines inside Do
}

// NewTaskQueue returns an open queue.
func NewTaskQueue() *TaskQueue {
	return &TaskQueue{tasks: make(chan func()), closed: make(chan struct{})}
}

// Do returns once Run has run f. It fails only if f never will run: with session.ErrClosed, or the context's error.
func (q *TaskQueue) Do(ctx context.Context, f func()) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	done := make(chan struct{})
	task := func() {
		defer close(done) // also if f panics, and the game recovers
		f()
	}
	q.callers.Add(1)
	defer q.callers.Add(-1)
	select {
	case q.tasks <- task:
		<-done
		return nil
	case <-q.closed:
		return session.ErrClosed
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Run runs the waiting tasks: at most one for each present caller, so that new ones cannot hold up an Update.
func (q *TaskQueue) Run() {
	for range q.callers.Load() {
		select {
		case task := <-q.tasks:
			task()
		default:
			return
		}
	}
}

// Close fails the waiting tasks and all later ones. Call it once.
func (q *TaskQueue) Close() { close(q.closed) }
