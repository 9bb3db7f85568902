package gateway

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// closeTimeout is how long a client has to take its last frames.
const closeTimeout = 2 * time.Second

// asyncStream turns a stream's blocking calls into channels, so that a remoteClient never waits for the network.
type asyncStream struct {
	stream   Stream
	incoming chan []byte   // from the client
	failed   chan error    // has room for an error from each loop
	outgoing chan [][]byte // to the client, in batches
	idle     chan struct{} // holds a token while writeLoop has nothing to do

	stop    context.CancelFunc
	running sync.WaitGroup
}

func newAsyncStream(stream Stream, opts *Options) *asyncStream {
	ctx, stop := context.WithCancel(context.Background())
	s := &asyncStream{stream: stream, stop: stop, incoming: make(chan []byte), failed: make(chan error, 2), outgoing: make(chan [][]byte, 1), idle: make(chan struct{}, 1)}
	s.idle <- struct{}{}
	s.running.Go(func() { s.failed <- s.readLoop(ctx, opts) })
	s.running.Go(s.writeLoop)
	return s
}

// readLoop receives frames no faster than the options allow.
func (s *asyncStream) readLoop(ctx context.Context, opts *Options) error {
	frameLimit := rate.NewLimiter(rate.Limit(opts.Frames), opts.Frames)
	byteLimit := rate.NewLimiter(rate.Limit(opts.Bytes), max(opts.Bytes, MaxFrame))
	for frameLimit.Wait(ctx) == nil {
		frame, err := s.stream.Receive()
		switch {
		case errors.Is(err, ErrFrameTooLong), len(frame) > MaxFrame:
			return ErrFrameTooLong
		case err != nil:
			return streamEnded(err)
		}
		select {
		case s.incoming <- frame:
			_ = byteLimit.WaitN(ctx, len(frame)) // it fails only with ctx
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}

func streamEnded(err error) error {
	return brokenError{fmt.Errorf("the client's stream has ended: %w", err)}
}

func (s *asyncStream) writeLoop() {
	var err error // after the first, frames are discarded
	for frames := range s.outgoing {
		for i := 0; i < len(frames) && err == nil; i++ {
			err = s.stream.Send(frames[i])
			if err != nil {
				s.failed <- streamEnded(err)
			}
		}
		s.idle <- struct{}{}
	}
}

// isIdle reports whether all frames have been sent, so that send will not wait.
func (s *asyncStream) isIdle() bool { return len(s.idle) > 0 }

func (s *asyncStream) send(frames [][]byte) {
	<-s.idle
	s.outgoing <- frames
}

// close sends some last frames, if the client takes them in time, then closes the stream and waits for both loops.
func (s *asyncStream) close(last [][]byte) {
	deadline := time.NewTimer(closeTimeout)
	defer deadline.Stop()
	waitIdle := func() bool {
		select {
		case <-s.idle:
			return true
		case <-deadline.C:
			return false
		}
	}
	if waitIdle() {
		s.outgoing <- last
		waitIdle()
	}
	close(s.outgoing)
	s.stop()
	s.stream.Close()
	s.running.Wait()
}
