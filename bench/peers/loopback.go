package main

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"time"

	"github.com/oyako-net/oyako/replication/transport"
	"github.com/oyako-net/oyako/replication/transport/udp"
)

// loopbackTimeout is how long a datagram may take over loopback before it counts as lost.
const loopbackTimeout = 5 * time.Second

// loopback is encrypted UDP connections within this process, on which a tick can wait for all that it sent.
type loopback struct {
	listener         *udp.Listener
	servers, clients []*endpoint
}

func newLoopback(clients int) (*loopback, error) {
	listener, err := udp.Listen("127.0.0.1:0", &udp.ListenOptions{Timeout: time.Minute})
	if err != nil {
		return nil, err
	}
	l := &loopback{listener: listener}
	for range clients {
		if err := l.connect(); err != nil {
			return nil, errors.Join(err, l.Close())
		}
	}
	return l, nil
}

func (l *loopback) connect() error {
	conn, err := udp.Dial(context.Background(), l.listener.Addr().String(), &udp.DialOptions{Timeout: time.Minute})
	if err != nil {
		return err
	}
	server, client := new(endpoint), &endpoint{Conn: conn}
	server.peer, client.peer = client, server
	l.servers = append(l.servers, server)
	l.clients = append(l.clients, client)
	return await("a connection", func() (done bool, err error) {
		server.Conn, err = l.listener.Accept()
		return server.Conn != nil, err
	})
}

func (l *loopback) Close() (err error) {
	for _, c := range l.clients {
		err = errors.Join(err, c.Close(""))
	}
	return errors.Join(err, l.listener.Close())
}

// endpoint is one end of a connection. Receive returns only what collect has put into its inbox.
type endpoint struct {
	transport.Conn
	peer     *endpoint
	expected int // datagrams on their way here
	inbox    datagramQueue
}

func (p *endpoint) Send(datagram []byte) error {
	p.peer.expected++
	return p.Conn.Send(datagram)
}

func (p *endpoint) Receive() ([]byte, error) { return p.inbox.take(), nil }

// collect waits until all that was sent to the endpoints has been decrypted, and is in their inboxes.
func collect(ports []*endpoint) error {
	return await("a datagram", func() (done bool, err error) {
		done = true
		for _, p := range ports {
			for p.expected > 0 {
				data, err := p.Conn.Receive()
				if err != nil {
					return false, err
				}
				if data == nil {
					done = false
					break
				}
				p.inbox.put(data)
				p.expected--
			}
		}
		return done, nil
	})
}

// await polls, because a sleep would overshoot by more than is being measured.
func await(what string, poll func() (done bool, err error)) error {
	for start := time.Now(); time.Since(start) < loopbackTimeout; runtime.Gosched() {
		if done, err := poll(); done || err != nil {
			return err
		}
	}
	return fmt.Errorf("%s did not arrive over loopback in %v; the system's socket buffers may be too small", what, loopbackTimeout)
}

// datagramQueue is a queue that reuses its memory once it has been emptied.
type datagramQueue struct {
	buffers    [][]byte
	head, tail int
}

func (q *datagramQueue) put(data []byte) {
	if q.tail == len(q.buffers) {
		q.buffers = append(q.buffers, nil)
	}
	q.buffers[q.tail] = append(q.buffers[q.tail][:0], data...)
	q.tail++
}

func (q *datagramQueue) take() []byte {
	if q.head == q.tail {
		q.head, q.tail = 0, 0
		return nil
	}
	q.head++
	return q.buffers[q.head-1]
}
