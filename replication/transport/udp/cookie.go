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

// cookiePeriod is how often cookies change. Each is valid for one to two periods.
const cookiePeriod = 10 * time.Second

// A cookie proves that the sender of a hello can receive at its source address.
type cookie [cookieSize]byte

// A cookieSigner issues and checks cookies without storing any: each is an HMAC of the period, address and offer.
type cookieSigner struct {
	mac     hash.Hash // keyed with a random secret for each listener
	scratch [8 + 16 + 2 + offerSize]byte
}

func newCookieSigner() cookieSigner {
	secret := make([]byte, sha256.Size)
	rand.Read(secret)
	return cookieSigner{mac: hmac.New(sha256.New, secret)}
}

func (s *cookieSigner) issue(now time.Time, from netip.AddrPort, o *offer) cookie {
	ip := from.Addr().As16()
	b := binary.BigEndian.AppendUint64(s.scratch[:0], uint64(now.UnixNano()/int64(cookiePeriod)))
	b = binary.BigEndian.AppendUint16(append(b, ip[:]...), from.Port())
	b = append(b, o[:]...)
	s.mac.Reset()
	s.mac.Write(b)
	return cookie(s.mac.Sum(b[:0]))
}

func (s *cookieSigner) valid(now time.Time, from netip.AddrPort, h *hello) bool {
	if h.cookie == (cookie{}) {
		return false
	}
	current, previous := s.issue(now, from, &h.offer), s.issue(now.Add(-cookiePeriod), from, &h.offer)
	return hmac.Equal(h.cookie[:], current[:]) || hmac.Equal(h.cookie[:], previous[:])
}
