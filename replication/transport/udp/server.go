package udp

import (
	"cmp"
	"crypto/ecdh"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"sync"
	"time"
)

// A server is the listening [endpoint]. It uses no socket and reads no clock.
type server struct {
	commonOptions
	key       *ecdh.PrivateKey
	scheduler *sendScheduler // the first writer's
	replies   *handshakeSender

	mu      sync.Mutex // guards the rest; the game's goroutine never takes it
	cookies cookieSigner
	backlog backlog
	byID    map[uint32]*serverConn
	byHello map[helloKey]*serverConn // the same connections
	stopped bool

	schedulers    []*sendScheduler // one for each writer
	lastScheduler int              // the one that the newest connection was given
}

// A serverConn is a connection and what the server remembers of its handshake.
type serverConn struct {
	conn   *conn
	hello  helloKey
	answer []byte // resent if the hello is repeated; nil once the handshake has finished
}

// A helloKey identifies a handshake: every resent copy of a hello has the same one.
type helloKey struct {
	from  route
	offer offer
}

func newServer(opts *ListenOptions) (*server, error) {
	opts = cmp.Or(opts, &ListenOptions{})
	common, err := newCommonOptions(opts.MTU, opts.Timeout)
	if err != nil {
		return nil, err
	}
	if opts.Backlog < 0 {
		return nil, fmt.Errorf("backlog is %d: give at least 1, or 0 for the default", opts.Backlog)
	}
	key := opts.Key
	if key == nil {
		key, err = ecdh.X25519().GenerateKey(rand.Reader)
		if err != nil {
			return nil, err
		}
	}
	if key.Curve() != ecdh.X25519() {
		return nil, errors.New("the key is not an X25519 key: make it with ecdh.X25519")
	}
	scheduler := newSendScheduler()
	return &server{
		commonOptions: common,
		key:           key,
		scheduler:     scheduler,
		schedulers:    []*sendScheduler{scheduler},
		replies:       &handshakeSender{scheduler: scheduler, capacity: queueLimit},
		cookies:       newCookieSigner(),
		backlog:       newBacklog(cmp.Or(opts.Backlog, defaultBacklog)),
		byID:          map[uint32]*serverConn{},
		byHello:       map[helloKey]*serverConn{},
	}, nil
}

func (s *server) receive(now time.Time, from route, datagram []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stopped {
		return
	}
	if h, ok := parseHeader(datagram); ok {
		s.receiveSealed(now, from, h, datagram)
	} else if h, ok := parseHello(datagram); ok {
		s.receiveHello(now, from, &h)
	}
}

func (s *server) receiveSealed(now time.Time, from route, h header, datagram []byte) {
	sc := s.byID[h.id]
	// Only a sealed datagram shows that the hello was not a replay.
	if sc != nil && sc.conn.receive(now, from, h, datagram) && sc.answer != nil {
		sc.answer = nil
		s.backlog.markReady(sc.hello.from.subnet(), sc.conn)
	}
}

func (s *server) receiveHello(now time.Time, from route, h *hello) {
	sendReply := func(k datagramKind, body []byte) {
		var buffer [helloSize]byte
		s.replies.send(from, reply{k, h.offer.echo(), body}.append(buffer[:0]))
	}
	if h.version != version {
		sendReply(kindMismatch, []byte{h.version, version})
		return
	}
	if !s.cookies.valid(now, from.remote, h) {
		c := s.cookies.issue(now, from.remote, &h.offer)
		sendReply(kindRetry, c[:])
		return
	}
	hello := helloKey{from, h.offer}
	sc := s.byHello[hello]
	if sc == nil {
		sc = s.startConn(now, hello)
	}
	if sc == nil {
		sendReply(kindBusy, nil)
	} else if sc.answer != nil {
		sendReply(kindWelcome, sc.answer)
	}
}

// startConn runs the key exchange and adds a pending connection.
// It returns nil if there is no room or the offer's key is unusable.
func (s *server) startConn(now time.Time, hello helloKey) *serverConn {
	if !s.backlog.reserve(now, hello.from.subnet()) {
		return nil
	}
	cipher, answer, err := respond(s.key, hello.offer, connParams{s.unusedID(), min(s.mtu, hello.offer.mtu())})
	if err != nil {
		s.backlog.release(hello.from.subnet())
		return nil
	}
	s.lastScheduler = (s.lastScheduler + 1) % len(s.schedulers)
	sc := &serverConn{newConn(now, s.schedulers[s.lastScheduler], cipher, hello.from, s.timeout), hello, answer}
	sc.conn.isServer = true
	s.byID[cipher.id] = sc
	s.byHello[hello] = sc
	return sc
}

func (s *server) unusedID() uint32 {
	for {
		var b [4]byte
		rand.Read(b[:])
		if id := binary.BigEndian.Uint32(b[:]); s.byID[id] == nil {
			return id
		}
	}
}

func (s *server) runTimers(now time.Time) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	for id, sc := range s.byID {
		if sc.conn.runTimers(now) {
			continue
		}
		delete(s.byID, id)
		delete(s.byHello, sc.hello)
		if sc.answer != nil {
			s.backlog.release(sc.hello.from.subnet())
		}
	}
	return true
}

func (s *server) stop() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stopped = true
	for _, sc := range s.byID {
		sc.conn.closeNow("the server has stopped")
	}
}
