package crowd

import (
	"bytes"

	"github.com/vmihailenco/msgpack/v5"

	"github.com/oyako-net/oyako/bench/internal/timing"
)

// Msgpack is vmihailenco/msgpack, with structs as arrays, compact integers, and its encoder and decoder reused.
func Msgpack(sharing Sharing) Library {
	return Library{Name: "vmihailenco/msgpack", Start: func(s *Simulation) (timing.Replicator, error) {
		f := new(msgpackFormat)
		f.encoder, f.decoder = msgpack.NewEncoder(&f.out), msgpack.NewDecoder(&f.in)
		f.encoder.UseArrayEncodedStructs(true)
		f.encoder.UseCompactInts(true)
		return NewDiffReplicator(s, f, sharing), nil
	}}
}

// msgpackFormat is the [Format] of [Msgpack].
type msgpackFormat struct {
	encoder         *msgpack.Encoder
	decoder         *msgpack.Decoder
	out             bytes.Buffer
	in              bytes.Reader
	loaded, decoded []Row
}

func (f *msgpackFormat) Load(rows []Row) { f.loaded = rows }

func (f *msgpackFormat) Append(dst []byte) ([]byte, error) {
	f.out = *bytes.NewBuffer(dst)
	err := f.encoder.Encode(&f.loaded)
	return f.out.Bytes(), err
}

func (f *msgpackFormat) Decode(payload []byte) ([]Row, error) {
	f.in.Reset(payload)
	err := f.decoder.Decode(&f.decoded)
	return f.decoded, err
}
