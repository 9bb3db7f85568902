package control

import (
	"crypto/subtle"
	"encoding/binary"

	"github.com/oyako-net/oyako/replication/internal/link"
)

// A datagram that starts with resumeByte, in place of the version, holds a secret (16 bytes) and an attempt (4).
const resumeByte = link.Version | 0x80

// Secret lets a client resume its session.
type Secret [16]byte

// Equal compares two secrets in constant time.
func (s Secret) Equal(other Secret) bool { return subtle.ConstantTimeCompare(s[:], other[:]) == 1 }

// ResumeRequest asks to resume a session on a new connection.
type ResumeRequest struct {
	Secret Secret
	// Attempt counts the client's connections, so that one which it has given up cannot displace a later one.
	Attempt uint32
}

// Bytes returns the request's datagram.
func (r ResumeRequest) Bytes() []byte {
	return binary.BigEndian.AppendUint32(append([]byte{resumeByte}, r.Secret[:]...), r.Attempt)
}

// ReadResume reads what [ResumeRequest.Bytes] wrote, and reports false for any other datagram.
func ReadResume(datagram []byte) (r ResumeRequest, ok bool) {
	if len(datagram) != 1+len(r.Secret)+4 || datagram[0] != resumeByte {
		return r, false
	}
	return ResumeRequest{Secret(datagram[1:]), binary.BigEndian.Uint32(datagram[1+len(r.Secret):])}, true
}
