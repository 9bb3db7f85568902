package mixed

import (
	"bytes"

	"github.com/vmihailenco/msgpack/v5"

	"github.com/oyako-net/oyako/bench/internal/timing"
)

// Msgpack returns the trial of vmihailenco/msgpack. With structs as arrays and compact integers, it writes as many bytes as
// the generated msgp of bench/peers.
func Msgpack(seed uint64) timing.Trial {
	return Serializer("vmihailenco/msgpack", msgpackFormat{}, seed)
}

// msgpackFormat is the [Format] of [Msgpack]. Only its bytes are reported, so it reuses nothing.
type msgpackFormat struct{}

func (msgpackFormat) Append(dst []byte, m *Message) ([]byte, error) {
	out := bytes.NewBuffer(dst)
	encoder := msgpack.NewEncoder(out)
	encoder.UseArrayEncodedStructs(true)
	encoder.UseCompactInts(true)
	err := encoder.Encode(m)
	return out.Bytes(), err
}

func (msgpackFormat) Decode(payload []byte, m *Message) error {
	*m = Message{}
	return msgpack.Unmarshal(payload, m)
}
