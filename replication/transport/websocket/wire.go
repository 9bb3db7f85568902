package websocket

import (
	"strings"
	"sync/atomic"
	"time"

	"github.com/oyako-net/oyako/replication/transport"
	"github.com/oyako-net/oyako/replication/transport/internal/link"
)

// The messages on a socket:
//
//	binary             one datagram
//	text "bye:" reason a goodbye; a close frame follows, whose own reason would hold only 123 bytes
//	other text         a sign of life
const goodbyePrefix = "bye:"

// Sizes in bytes.
const (
	frameHeader = 8 // at most, with a client's mask
	tlsRecord   = 22
	tcpHeader   = 32
	maxPayload  = transport.DefaultMTU - frameHeader - tlsRecord
	// maxUnsent is how much may wait in the kernel or the browser, where it can no longer be dropped.
	maxUnsent = 4 << 10
)

// socket is an open WebSocket: the library's natively, the browser's in wasm.
type socket interface {
	// run lends each incoming message to handle, then returns why the socket ended.
	run(handle func(text bool, message []byte)) error
	// write returns once there is room for another message. It is safe for concurrent use.
	write(text bool, message []byte)
	// close sends a close frame and waits for the answer.
	close()
	// abort frees the socket and makes every other call return.
	abort()
}

// wire is the [link.Wire] over a socket.
type wire struct {
	socket  socket
	info    transport.Info
	timeout time.Duration
	ping    func() // nil on clients
	speaks  bool   // sends signs of life; a page leaves that to its browser's pongs

	spoke   atomic.Bool  // since the last beat
	silence atomic.Int64 // beats since the last message or pong
}

func newWire(s socket, remote string, secure bool, timeout time.Duration) *wire {
	overhead := link.IPHeader(remote) + tcpHeader + frameHeader
	if secure {
		overhead += tlsRecord
	}
	return &wire{
		socket:  s,
		info:    transport.Info{Transport: "websocket", Remote: remote, MaxPayload: maxPayload, Overhead: overhead},
		timeout: timeout,
	}
}

func (w *wire) Run(deliver func([]byte)) error {
	stop := make(chan struct{})
	defer close(stop)
	go everyBeat(stop, w.countSilence)
	if w.ping != nil {
		go everyBeat(stop, w.pingIfSilent)
	}
	if w.speaks {
		go everyBeat(stop, w.speakIfQuiet)
	}

	var goodbye error
	err := w.socket.run(func(text bool, message []byte) {
		if goodbye != nil {
			return // only the close frame may follow, and it has until the timeout
		}
		w.silence.Store(0)
		if !text {
			deliver(message)
		} else if reason, ok := strings.CutPrefix(string(message), goodbyePrefix); ok {
			goodbye = link.Goodbye(reason)
		}
	})
	switch {
	case goodbye != nil:
		return goodbye
	case w.timedOut():
		return link.ErrTimeout
	}
	return err
}

func (w *wire) Write(datagram []byte) {
	w.spoke.Store(true)
	w.socket.write(false, datagram)
}

func (w *wire) Goodbye(reason string) {
	w.socket.write(true, []byte(goodbyePrefix+reason))
	w.socket.close()
}

func (w *wire) Abort() { w.socket.abort() }

func (w *wire) Info() transport.Info { return w.info }
