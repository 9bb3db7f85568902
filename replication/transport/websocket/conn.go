package websocket

import (
	"strings"
	"sync/atomic"
	"time"

	"github.com/oyako-net/oyako/replication/transport"
	"github.com/oyako-net/oyako/replication/transport/internal/webconn"
)

// The messages on a socket:
//
//	binary             one datagram
//	text "bye:" reason a goodbye; a close frame follows, whose own reason would hold only 123 bytes
//	other text         a keep-alive
const goodbyePrefix = "bye:"

// Sizes in bytes.
const (
	frameHeaderSize = 8 // at most, with a client's mask
	tlsOverhead     = 22
	tcpHeaderSize   = 32
	maxPayload      = transport.DefaultMTU - frameHeaderSize - tlsOverhead
	// maxUnsent is how much may wait in the kernel or the browser, where it can no longer be dropped.
	maxUnsent = 4 << 10
)

// socket is an open WebSocket: the library's natively, the browser's in wasm.
type socket interface {
	// readLoop calls handle with each message, valid for that call only, and returns why the socket ended.
	readLoop(handle func(text bool, message []byte)) error
	// write returns once there is room for another message. It is safe for concurrent use.
	write(text bool, message []byte)
	// close sends a close frame and waits for the answer.
	close()
	// abort frees the socket and makes every other call return.
	abort()
}

// blockingConn is the [webconn.BlockingConn] over a socket. It adds goodbyes, keep-alives and the timeout.
type blockingConn struct {
	socket          socket
	info            transport.Info
	timeout         time.Duration
	ping            func() // nil on clients
	sendsKeepAlives bool   // false in a browser, whose pongs serve instead

	wrote           atomic.Bool  // a datagram, in the current interval
	silentIntervals atomic.Int64 // since the last message or pong
}

func newBlockingConn(s socket, remote string, secure bool, timeout time.Duration) *blockingConn {
	overhead := webconn.IPHeaderSize(remote) + tcpHeaderSize + frameHeaderSize
	if secure {
		overhead += tlsOverhead
	}
	return &blockingConn{
		socket:  s,
		info:    transport.Info{Transport: "websocket", Remote: remote, MaxPayload: maxPayload, Overhead: overhead},
		timeout: timeout,
	}
}

func (c *blockingConn) ReadLoop(deliver func([]byte)) error {
	stop := make(chan struct{})
	defer close(stop)
	go everyInterval(stop, c.countSilence)
	if c.ping != nil {
		go everyInterval(stop, c.pingIfSilent)
	}
	if c.sendsKeepAlives {
		go everyInterval(stop, c.keepAliveIfIdle)
	}

	var goodbye error
	err := c.socket.readLoop(func(text bool, message []byte) {
		if goodbye != nil {
			return // only the close frame may follow, and it has until the timeout
		}
		c.silentIntervals.Store(0)
		if !text {
			deliver(message)
		} else if reason, ok := strings.CutPrefix(string(message), goodbyePrefix); ok {
			goodbye = webconn.GoodbyeError(reason)
		}
	})
	switch {
	case goodbye != nil:
		return goodbye
	case c.timedOut():
		return webconn.ErrTimeout
	}
	return err
}

func (c *blockingConn) Write(datagram []byte) {
	c.wrote.Store(true)
	c.socket.write(false, datagram)
}

func (c *blockingConn) SendGoodbye(reason string) {
	c.socket.write(true, []byte(goodbyePrefix+reason))
	c.socket.close()
}

func (c *blockingConn) Abort() { c.socket.abort() }

func (c *blockingConn) Info() transport.Info { return c.info }
