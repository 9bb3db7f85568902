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

// A server is a listener's side of the protocol, without socket or clock.
type server struct {
	limits
	key     *ecdh.PrivateKey
	outbox  *outbox
	replies *plaintextSender

	mu         sync.Mutex // guards the rest; the game's goroutine never takes it
	cookies    cookieMint
	backlog    backlog
	byID       map[uint32]*guest
	byGreeting map[greeting]*guest // the same guests
	stopped    bool
}

// A guest is a connection and what the server remembers of its handshake.
type guest struct {
	conn     *conn
	greeting greeting
	answer   []byte // to repeat if the hello is; nil once the handshake has finished
}

// A greeting is what the copies of one hello have in common.
type greeting struct {
	from  route
	offer offer
}

func newServer(opts *ListenOptions) (*server, error) {
	opts = cmp.Or(opts, &ListenOptions{})
	limits, err := newLimits(opts.MTU, opts.Timeout)
	if err != nil {
		return nil, err
	}
	if opts.Backlog < 0 {
		return nil, fmt.Errorf("backlog is %d: give at least 1, or 0 for the default", opts.Backlog)
	}
	key := opts.Key
	if key == nil {
		if key, err = ecdh.X25519().GenerateKey(rand.Reader); err != nil {
			return nil, err
		}
	}
	if key.Curve() != ecdh.X25519() {
		return nil, errors.New("the key is not an X25519 key: make it with ecdh.X25519")
	}
	outbox := newOutbox()
	return &server{
		limits:     limits,
		key:        key,
		outbox:     outbox,
		replies:    newPlaintextSender(outbox, queueLimit),
		cookies:    newCookieMint(),
		backlog:    newBacklog(cmp.Or(opts.Backlog, defaultBacklog)),
		byID:       map[uint32]*guest{},
		byGreeting: map[greeting]*guest{},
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
	g := s.byID[h.id]
	// Only a sealed datagram shows that the hello was not a replay.
	if g != nil && g.conn.receive(now, from, h, datagram) && g.answer != nil {
		g.answer = nil
		s.backlog.finish(g.greeting.from.source(), g.conn)
	}
}

func (s *server) receiveHello(now time.Time, from route, h *hello) {
	say := func(k kind, body []byte) {
		var buffer [helloSize]byte
		s.replies.send(from, reply{k, h.offer.echo(), body}.append(buffer[:0]))
	}
	if h.version != version {
		say(kindMismatch, []byte{h.version, version})
		return
	}
	if !s.cookies.valid(now, from.remote, h) {
		c := s.cookies.issue(now, from.remote, &h.offer)
		say(kindRetry, c[:])
		return
	}
	hi := greeting{from, h.offer}
	g := s.byGreeting[hi]
	if g == nil {
		g = s.admit(now, hi)
	}
	if g == nil {
		say(kindBusy, nil)
	} else if g.answer != nil {
		say(kindWelcome, g.answer)
	}
}

// admit starts a connection. It returns nil if there is no room or the offer's key is unusable.
func (s *server) admit(now time.Time, hi greeting) *guest {
	if !s.backlog.reserve(now, hi.from.source()) {
		return nil
	}
	session, answer, err := respond(s.key, hi.offer, terms{s.unusedID(), min(s.mtu, hi.offer.mtu())})
	if err != nil {
		s.backlog.release(hi.from.source())
		return nil
	}
	g := &guest{newConn(now, s.outbox, session, hi.from, s.timeout), hi, answer}
	g.conn.migration = new(migration)
	s.byID[session.id], s.byGreeting[hi] = g, g
	return g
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

func (s *server) tick(now time.Time) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	for id, g := range s.byID {
		if g.conn.tick(now) {
			continue
		}
		delete(s.byID, id)
		delete(s.byGreeting, g.greeting)
		if g.answer != nil {
			s.backlog.release(g.greeting.from.source())
		}
	}
	return true
}

func (s *server) stop() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stopped = true
	for _, g := range s.byID {
		g.conn.hangUp("the server has stopped")
	}
}
