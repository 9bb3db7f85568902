package replication

import (
	"context"
	"slices"
	"sync"
)

// Do has f run inside the server's next Update, between ticks, and returns once it has. It is the
// one method that is safe from any goroutine, and is only for other goroutines: on the server's own it would deadlock.
//
// It fails only if f has not run and never will: with [ErrClosed] once the server is closed, or with the context's error.
func (s *Server) Do(ctx context.Context, f func()) error {
	mustBeFunction("Do", f)
	if err := ctx.Err(); err != nil {
		return err
	}
	t := &task{f, make(chan error, 1)}
	if !s.tasks.add(t) {
		return ErrClosed
	}
	select {
	case err := <-t.done:
		return err
	case <-ctx.Done():
	}
	if s.tasks.remove(t) {
		return ctx.Err()
	}
	return <-t.done
}

// task is a call of Do that is waiting for the server.
type task struct {
	f    func()
	done chan error // closed once f has run, or sent ErrClosed
}

// taskQueue holds the waiting tasks. The goroutine that removes a task decides its outcome, so none both runs and fails.
type taskQueue struct {
	mu      sync.Mutex
	waiting []*task
	closed  bool
}

func (q *taskQueue) add(t *task) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	if !q.closed {
		q.waiting = append(q.waiting, t)
	}
	return !q.closed
}

// remove reports whether the task was still waiting.
func (q *taskQueue) remove(t *task) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	i := slices.Index(q.waiting, t)
	if i >= 0 {
		q.waiting = slices.Delete(q.waiting, i, i+1)
	}
	return i >= 0
}

// run runs the tasks that are waiting now, and leaves later ones to the next Update.
func (q *taskQueue) run() {
	q.mu.Lock()
	due := slices.Clone(q.waiting)
	q.mu.Unlock()
	for _, t := range due {
		if q.remove(t) {
			t.run()
		}
	}
}

func (t *task) run() {
	defer close(t.done) // also if f panics, and the game recovers
	t.f()
}

func (q *taskQueue) close() {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, t := range q.waiting {
		t.done <- ErrClosed
	}
	q.waiting, q.closed = nil, true
}
