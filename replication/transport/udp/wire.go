package udp

import (
	"bytes"
	"encoding/binary"
)

// The datagrams, with sizes in bytes. Integers are big-endian.
//
//	hello     kind | "oyako" | version | ephemeral key 32 | MTU 2 | cookie 16 | zeros 54
//	retry     kind | echo 8 | cookie 16
//	busy      kind | echo 8
//	mismatch  kind | echo 8 | client's version | server's version
//	welcome   kind | echo 8 | Noise message 102, which holds: connection id 4 | MTU 2
//	sealed    kind | connection id 4 | low bits of the sequence number 3 | ciphertext | tag 16
//
// The first 15 bytes of a hello, and the mismatch, are the same in every version.
const (
	version = 1
	magic   = "oyako"

	keySize    = 32
	tagSize    = 16
	cookieSize = 16
	echoSize   = 8
	tokenSize  = 8

	preambleSize = 1 + len(magic) + 1
	offerSize    = keySize + 2
	paramsSize   = 4 + 2
	answerSize   = keySize + (keySize + tagSize) + (paramsSize + tagSize)
	// A hello is padded to the size of its largest reply, so no reply amplifies it.
	helloSize = 1 + echoSize + answerSize

	sequenceBits = 24
	headerSize   = 1 + 4 + sequenceBits/8
	sealOverhead = headerSize + tagSize
)

// A datagramKind is a datagram's first byte.
type datagramKind byte

const (
	kindHello datagramKind = iota + 1
	kindMismatch
	kindRetry
	kindBusy
	kindWelcome

	// The sealed kinds.
	kindData    // the game's bytes
	kindPing    // a token, to be sent back
	kindPong    // the token of a ping
	kindGoodbye // the reason
)

type (
	// An offer is the first Noise message: the client's ephemeral key, then its MTU.
	offer [offerSize]byte
	// An echo is the start of an offer. A reply carries it to show that its sender
	// has seen the hello.
	echo [echoSize]byte
	// A pingToken is what a ping asks the other side to repeat.
	pingToken [tokenSize]byte
)

func (o *offer) echo() echo { return echo(o[:echoSize]) }
func (o *offer) mtu() int   { return int(binary.BigEndian.Uint16(o[keySize:])) }

// A hello asks for a connection. Of one in another version, only the version and
// the offer's echo are known.
type hello struct {
	version byte
	offer   offer
	cookie  cookie // zero until the server has sent one
}

var helloPadding [helloSize - preambleSize - offerSize - cookieSize]byte

func preamble(version byte) []byte {
	return append(append([]byte{byte(kindHello)}, magic...), version)
}

func (h *hello) bytes() []byte {
	b := preamble(h.version)
	b = append(b, h.offer[:]...)
	b = append(b, h.cookie[:]...)
	return append(b, helloPadding[:]...)
}

func parseHello(b []byte) (h hello, ok bool) {
	if len(b) < preambleSize+echoSize || datagramKind(b[0]) != kindHello || string(b[1:1+len(magic)]) != magic {
		return hello{}, false
	}
	h.version = b[preambleSize-1]
	b = b[preambleSize:]
	if h.version != version {
		copy(h.offer[:], b[:echoSize])
		return h, true
	}
	if len(b) != helloSize-preambleSize || !bytes.HasSuffix(b, helloPadding[:]) {
		return hello{}, false
	}
	h.offer, h.cookie = offer(b), cookie(b[offerSize:])
	return h, validMTU(h.offer.mtu())
}

// A reply is a server's response to a hello.
type reply struct {
	kind datagramKind
	echo echo
	body []byte // part of the datagram that it was parsed from
}

var replyBodySize = map[datagramKind]int{kindMismatch: 2, kindRetry: cookieSize, kindBusy: 0, kindWelcome: answerSize}

func (r reply) append(b []byte) []byte {
	return append(append(append(b, byte(r.kind)), r.echo[:]...), r.body...)
}

func parseReply(b []byte) (reply, bool) {
	if len(b) < 1+echoSize {
		return reply{}, false
	}
	r := reply{datagramKind(b[0]), echo(b[1:]), b[1+echoSize:]}
	size, known := replyBodySize[r.kind]
	return r, known && len(r.body) == size
}

// connParams are chosen by the server for a connection, and sent encrypted in its welcome.
type connParams struct {
	id  uint32
	mtu int
}

func (p connParams) bytes() []byte {
	return binary.BigEndian.AppendUint16(binary.BigEndian.AppendUint32(nil, p.id), uint16(p.mtu))
}

func parseConnParams(b []byte) (connParams, bool) {
	if len(b) != paramsSize {
		return connParams{}, false
	}
	p := connParams{binary.BigEndian.Uint32(b), int(binary.BigEndian.Uint16(b[4:]))}
	return p, validMTU(p.mtu)
}

// A header starts a sealed datagram. It is authenticated but not encrypted.
type header struct {
	kind     datagramKind
	id       uint32
	sequence uint32 // only the low sequenceBits travel
}

func (h header) append(b []byte) []byte {
	b = binary.BigEndian.AppendUint32(append(b, byte(h.kind)), h.id)
	return append(b, byte(h.sequence>>16), byte(h.sequence>>8), byte(h.sequence))
}

func parseHeader(b []byte) (header, bool) {
	if len(b) < sealOverhead {
		return header{}, false
	}
	h := header{datagramKind(b[0]), binary.BigEndian.Uint32(b[1:]), uint32(b[5])<<16 | uint32(b[6])<<8 | uint32(b[7])}
	return h, kindData <= h.kind && h.kind <= kindGoodbye
}
