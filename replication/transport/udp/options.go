package udp

import (
	"cmp"
	"crypto/ecdh"
	"fmt"
	"time"

	"github.com/oyako-net/oyako/replication/transport"
)

// ListenOptions adjust a [Listener]. Nil, or a zero field, means the default.
type ListenOptions struct {
	_ [0]func() // lets it gain fields of any type

	// Key is the server's X25519 identity. Keep one across restarts so that clients
	// can pin it. The default is a new key for each listener.
	Key *ecdh.PrivateKey
	// MTU is the largest UDP payload in bytes, this package's own 24 included: 508
	// to 9,000, by default 1,200. A connection uses the smaller of its two sides'.
	MTU int
	// Timeout is how long a client may be silent before its connection ends: at
	// least 500 ms, by default 10 s.
	Timeout time.Duration
	// Backlog is how many connections may be finishing their handshake or waiting
	// for Accept: by default 1,024. Further clients retry until there is room.
	Backlog int
}

// DialOptions adjust [Dial]. Nil, or a zero field, means the default.
type DialOptions struct {
	_ [0]func() // lets it gain fields of any type

	// ServerKey, if set, is the only identity that the server may prove: its
	// [Listener.PublicKey]. By default any server is accepted.
	ServerKey *ecdh.PublicKey
	// MTU is as in [ListenOptions].
	MTU int
	// Timeout is how long Dial waits, and afterwards how long the server may be
	// silent before the connection ends: at least 500 ms, by default 10 s.
	Timeout time.Duration
}

const (
	maxMTU         = 9000
	defaultBacklog = 1024
	defaultTimeout = 10 * time.Second
	minTimeout     = 5 * timerInterval
)

// commonOptions are the options that both sides have, checked and with defaults filled in.
type commonOptions struct {
	mtu     int
	timeout time.Duration
}

func newCommonOptions(mtu int, timeout time.Duration) (commonOptions, error) {
	opts := commonOptions{cmp.Or(mtu, transport.DefaultMTU), cmp.Or(timeout, defaultTimeout)}
	if !validMTU(opts.mtu) {
		return commonOptions{}, fmt.Errorf("MTU is %d: give %d to %d bytes, or 0 for the default", mtu, transport.MinMTU, maxMTU)
	}
	if opts.timeout < minTimeout {
		return commonOptions{}, fmt.Errorf("timeout is %v: give at least %v, or 0 for the default", timeout, minTimeout)
	}
	return opts, nil
}

func validMTU(mtu int) bool { return transport.MinMTU <= mtu && mtu <= maxMTU }
