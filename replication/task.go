package replication

import (
	"context"
	"slices"
	"sync"
)

// Do has f run inside the server's next Update, between ticks, and returns once it has. It is the
// one method that is safe from any goroutine, and is for those others alone: on the server's own it would wait for itself.
//
// It fails only if f has not run and never will: with [ErrClosed] once the server is closed, or with the context's error.
func (s *Server) Do(ctx context.Context, f func()) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	e := &task{f, make(chan error, 1)}
	if !s.tasks.add(e) {
		return ErrClosed
	}
	select {
	case err := <-e.done:
		return err
	case <-ctx.Done():
	}
	if s.tasks.take(e) {
		return ctx.Err()
	}
	return <-e.done
}

type task struct {
	f    func()
	done chan error
}

// taskQueue is what other goroutines wait to have done. Whoever takes one from the list settles it.
type taskQueue struct {
	mu      sync.Mutex
	waiting []*task
	closed  bool
}

func (q *taskQueue) add(e *task) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	if !q.closed {
		q.waiting = append(q.waiting, e)
	}
	return !q.closed
}

func (q *taskQueue) take(e *task) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	i := slices.Index(q.waiting, e)
	if i >= 0 {
		q.waiting = slices.Delete(q.waiting, i, i+1)
	}
	return i >= 0
}

// run does those that wait now, and leaves later ones to the next Update.
func (q *taskQueue) run() {
	q.mu.Lock()
	due := slices.Clone(q.waiting)
	q.mu.Unlock()
	for _, e := range due {
		if q.take(e) {
			e.run()
		}
	}
}

func (e *task) run() {
	defer close(e.done) // also if f panics, and the game recovers
	e.f()
}

func (q *taskQueue) close() {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, e := range q.waiting {
		e.done <- ErrClosed
	}
	q.waiting, q.closed = nil, true
}
