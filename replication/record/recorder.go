package record

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"sync/atomic"
	"time"

	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/record/format"
)

const (
	// A block ends after longestBlock, or sooner once blockBytes have followed its key frame.
	longestBlock = 5 * time.Second
	blockBytes   = 1 << 20
	// What may wait for a slow writer.
	queuedBlocks = 64
	queuedBytes  = 2 * maxBlock
)

// ErrTooSlow says that a recording has stopped because its writer did not keep up.
var ErrTooSlow = errors.New("the writer does not keep up with the game")

// Recorder writes a server's game to a stream. It compresses and writes on a goroutine
// of its own, so a stream that is slow or fails ends the recording and never holds up the game.
type Recorder struct {
	camera     *camera
	block      *encoder // nil until the next frame
	blockTicks int64
	stopped    bool

	queue  chan *encoder
	queued atomic.Int64 // bytes
	err    atomic.Pointer[error]
	done   chan struct{}
}

// RecorderOptions adjust a recorder.
type RecorderOptions struct {
	// BlockLength is how much of the game goes into one Write, and so is lost if the process dies.
	// Shorter blocks make a larger file. It is kept from 1 s to 5 s, which is the default.
	BlockLength time.Duration
}

// Start records a server from its next snapshot on, until it closes. Call it on the server's goroutine, at any time.
// The stream stays the caller's to flush and close, once [Recorder.Wait] has returned. The options may be nil.
func Start(srv *replication.Server, w io.Writer, opts *RecorderOptions) *Recorder {
	r := &Recorder{queue: make(chan *encoder, queuedBlocks), done: make(chan struct{})}
	r.camera = newCamera(srv, r.take)
	length := cmp.Or(cmp.Or(opts, new(RecorderOptions)).BlockLength, longestBlock)
	r.blockTicks = int64(math.Round(r.camera.inst.Ticks(min(max(length, time.Second), longestBlock))))
	if r.camera.closed = r.Stop; r.camera.world.Closed {
		r.Stop()
	}
	go func() {
		defer close(r.done)
		r.fail(r.write(w))
	}()
	return r
}

// Stop ends the recording before the server closes, without waiting for the stream. Call it on
// the server's goroutine, or once that has ended. A second call does nothing.
func (r *Recorder) Stop() {
	if !r.stopped {
		r.stopped = true
		r.camera.remove()
		r.endBlock()
		close(r.queue)
	}
}

// Wait returns once the recording has stopped or failed and nothing more will be
// written, with what Err returns; or else with the context's error. It is safe from any goroutine.
func (r *Recorder) Wait(ctx context.Context) error {
	select {
	case <-r.done:
		return r.Err()
	case <-ctx.Done():
		return errors.Join(ctx.Err(), r.Err())
	}
}

// Err says why the recording has stopped by itself, or returns nil. What was
// written until then can be played. It is safe from any goroutine.
func (r *Recorder) Err() error {
	if err := r.err.Load(); err != nil {
		return *err
	}
	return nil
}

func (r *Recorder) fail(err error) {
	if err != nil {
		r.err.CompareAndSwap(nil, new(fmt.Errorf("the recording has stopped: %w", err)))
	}
}

func (r *Recorder) take(f *format.Frame) {
	h := &r.camera.header
	if b := r.block; b != nil && (f.Tick-b.first >= r.blockTicks || len(b.data)-b.keySize > blockBytes) {
		r.endBlock()
	}
	if r.block == nil {
		r.block = newEncoder(h, f)
	}
	if r.fail(r.block.add(f)); r.Err() != nil {
		r.Stop()
	}
}

func (r *Recorder) endBlock() {
	b := r.block
	if r.block = nil; b == nil || b.frames == 0 || errors.Is(r.Err(), ErrTooSlow) {
		return
	}
	b.entities, b.changes = nil, nil
	if len(r.queue) == cap(r.queue) || r.queued.Add(int64(len(b.data))) > queuedBytes {
		r.fail(fmt.Errorf("%w; it ends before tick %d", ErrTooSlow, b.first))
		return
	}
	r.queue <- b
}

func (r *Recorder) write(w io.Writer) error {
	header, err := json.Marshal(&r.camera.header)
	if len(header) > maxHeader {
		err = fmt.Errorf("the game's description takes %d bytes, and %d is the most", len(header), maxHeader)
	}
	put := func(data []byte) {
		if err != nil {
			return
		}
		var n int
		if n, err = w.Write(data); err == nil && n < len(data) {
			err = io.ErrShortWrite
		}
	}
	put(append(signature(), label{sort: headerBlock}.enclose(header)...))
	for err == nil {
		b, more := <-r.queue
		if !more {
			break
		}
		put(b.enclose(b.data))
		r.queued.Add(-int64(len(b.data)))
	}
	if r.Err() == nil {
		put(label{sort: endBlock}.enclose(nil))
	}
	return err
}
