package gateway

import (
	"context"
	"fmt"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// farewell is how long a client has to take its last frames.
const farewell = 2 * time.Second

// line turns a stream's blocking calls into channels, so that a session never waits for its client.
type line struct {
	stream Stream
	frames chan []byte   // from the client
	broken chan error    // has room for the reader's and the writer's
	next   chan [][]byte // to the client
	idle   chan struct{} // holds a token while the writer has nothing to do

	stop    context.CancelFunc
	running sync.WaitGroup
}

func openLine(stream Stream, opts *Options) *line {
	ctx, stop := context.WithCancel(context.Background())
	l := &line{stream: stream, stop: stop, frames: make(chan []byte), broken: make(chan error, 2), next: make(chan [][]byte, 1), idle: make(chan struct{}, 1)}
	l.idle <- struct{}{}
	l.running.Go(func() { l.broken <- l.read(ctx, opts) })
	l.running.Go(l.write)
	return l
}

func (l *line) read(ctx context.Context, opts *Options) error {
	frames, bytes := rate.NewLimiter(rate.Limit(opts.Frames), opts.Frames), rate.NewLimiter(rate.Limit(opts.Bytes), max(opts.Bytes, MaxFrame))
	for frames.Wait(ctx) == nil {
		frame, err := l.stream.Receive()
		switch {
		case err != nil:
			return fmt.Errorf("the client's stream has ended: %w", err)
		case len(frame) > MaxFrame:
			return fmt.Errorf("a frame is %d bytes long; %d is the most", len(frame), MaxFrame)
		}
		select {
		case l.frames <- frame:
			_ = bytes.WaitN(ctx, len(frame)) // it fails only with ctx
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}

func (l *line) write() {
	var err error
	for frames := range l.next {
		for i := 0; i < len(frames) && err == nil; i++ {
			if err = l.stream.Send(frames[i]); err != nil {
				l.broken <- fmt.Errorf("the client's stream has ended: %w", err)
			}
		}
		l.idle <- struct{}{}
	}
}

// offer sends what frames returns, unless earlier ones are still being sent.
func (l *line) offer(frames func() [][]byte) {
	if len(l.idle) == 0 {
		return
	}
	if batch := frames(); len(batch) > 0 {
		<-l.idle
		l.next <- batch
	}
}

func (l *line) close(last [][]byte) {
	deadline := time.NewTimer(farewell)
	defer deadline.Stop()
	rested := func() bool {
		select {
		case <-l.idle:
			return true
		case <-deadline.C:
			return false
		}
	}
	if rested() {
		l.next <- last
		rested()
	}
	close(l.next)
	l.stop()
	l.stream.Close()
	l.running.Wait()
}
