package plan

import (
	"slices"
	"time"
)

// Requests holds the requests that one side has sent and that have not been answered.
type Requests struct {
	LastID  uint64
	Pending []Request // in order of id
	overdue CallQueue // the TimeOut of each request that has expired
}

// Request is a request that waits for its answer.
type Request struct {
	ID       uint64
	Peer     uint32        // who was asked; 0 is the server
	Type     any           // its *ecs.RequestType
	Deadline time.Duration // on the clock of Instance.Now
	Done     any           // the game's callback, whose type depends on the answer's
	TimeOut  func()        // calls Done with ecs.ErrTimeout
}

// Take removes the request that an answer is for, and returns its callback. It returns nil, and
// removes nothing, unless the id, the answering peer and the type all match.
func (q *Requests) Take(id uint64, from uint32, requestType any) (done any) {
	i := slices.IndexFunc(q.Pending, func(r Request) bool { return r.ID == id })
	if i < 0 || q.Pending[i].Peer != from || q.Pending[i].Type != requestType {
		return nil
	}
	done = q.Pending[i].Done
	q.Pending = slices.Delete(q.Pending, i, i+1)
	return done
}

// expire removes the requests whose deadline has come, and times them out.
func (q *Requests) expire(now time.Duration) {
	q.Pending = slices.DeleteFunc(q.Pending, func(r Request) bool {
		if r.Deadline <= now {
			q.overdue.Add(r.TimeOut)
		}
		return r.Deadline <= now
	})
	q.overdue.Run() // the callbacks may add requests, so they run after the list has been changed
}
