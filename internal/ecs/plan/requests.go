package plan

import (
	"slices"
	"time"
)

// Requests is one side's requests that await their answers.
type Requests struct {
	LastID  uint64
	Pending []Request // in order of id
}

// Request is one that awaits its answer.
type Request struct {
	ID       uint64
	Peer     uint32 // who was asked; 0 is the server
	Type     any    // its *ecs.RequestType
	Deadline time.Duration
	Done     any    // the game's callback, whose type depends on the answer's
	TimeOut  func() // calls Done with the error
}

// Take removes a request and returns its callback. It returns nil unless the answer is of its type and from whom was asked.
func (q *Requests) Take(id uint64, from uint32, requestType any) (done any) {
	i := slices.IndexFunc(q.Pending, func(r Request) bool { return r.ID == id })
	if i < 0 || q.Pending[i].Peer != from || q.Pending[i].Type != requestType {
		return nil
	}
	done = q.Pending[i].Done
	q.Pending = slices.Delete(q.Pending, i, i+1)
	return done
}

func (q *Requests) expire(now time.Duration) {
	var overdue []Request // their callbacks may add requests, so they run after the list has been changed
	q.Pending = slices.DeleteFunc(q.Pending, func(r Request) bool {
		if r.Deadline <= now {
			overdue = append(overdue, r)
		}
		return r.Deadline <= now
	})
	for _, r := range overdue {
		r.TimeOut()
	}
}
