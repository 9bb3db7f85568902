package udp

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"hash"
	"net/netip"
	"time"
)

// cookieEpoch is how often cookies change. Each is good for one to two epochs.
const cookieEpoch = 10 * time.Second

// A cookie proves that whoever made an offer can receive at its address.
type cookie [cookieSize]byte

// A cookieMint makes and checks cookies without remembering any.
type cookieMint struct {
	mac     hash.Hash // keyed with a secret that dies with the listener
	scratch [8 + 16 + 2 + offerSize]byte
}

func newCookieMint() cookieMint {
	secret := make([]byte, sha256.Size)
	rand.Read(secret)
	return cookieMint{mac: hmac.New(sha256.New, secret)}
}

func (m *cookieMint) issue(now time.Time, from netip.AddrPort, o *offer) cookie {
	ip := from.Addr().As16()
	b := binary.BigEndian.AppendUint64(m.scratch[:0], uint64(now.UnixNano()/int64(cookieEpoch)))
	b = binary.BigEndian.AppendUint16(append(b, ip[:]...), from.Port())
	b = append(b, o[:]...)
	m.mac.Reset()
	m.mac.Write(b)
	return cookie(m.mac.Sum(b[:0]))
}

func (m *cookieMint) valid(now time.Time, from netip.AddrPort, h *hello) bool {
	if h.cookie == (cookie{}) {
		return false
	}
	current, previous := m.issue(now, from, &h.offer), m.issue(now.Add(-cookieEpoch), from, &h.offer)
	return hmac.Equal(h.cookie[:], current[:]) || hmac.Equal(h.cookie[:], previous[:])
}
