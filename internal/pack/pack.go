// Package pack is MessagePack made fit for replication: equal values give equal
// bytes, references are translated, and hostile input is refused before anything
// is allocated for it.
package pack

import (
	"bytes"
	"fmt"
	"reflect"

	"github.com/vmihailenco/msgpack/v5"
)

// Packer holds one goroutine's buffers. The zero value is ready to use.
type Packer struct {
	encoder *msgpack.Encoder
	decoder *msgpack.Decoder
	out     bytes.Buffer
	in      bytes.Reader
	sorter  sorter
}

// Marshal encodes what pointer points to. The result is valid until p is used again.
func (p *Packer) Marshal(t *Type, pointer reflect.Value, toWire func(uint64) uint32) ([]byte, error) {
	data, err := p.encode(pointer)
	if err == nil && t.Refers() {
		// The game's value must not change, so references are translated in a copy.
		pointer = reflect.New(t.typ)
		if err = p.decode(data, pointer); err == nil {
			t.translate(pointer.Elem(), func(local uint64) uint64 { return uint64(toWire(local)) })
			data, err = p.encode(pointer)
		}
	}
	if err != nil {
		return nil, err
	}
	return data, p.sorter.sortMaps(data)
}

// Unmarshal decodes data, which may be hostile, into the zero value that pointer points to.
func (p *Packer) Unmarshal(t *Type, data []byte, pointer reflect.Value, fromWire func(uint32) uint64) error {
	if err := check(data); err != nil {
		return err
	}
	if err := p.decode(data, pointer); err != nil {
		return err
	}
	t.translate(pointer.Elem(), func(wire uint64) uint64 { return fromWire(uint32(wire)) })
	return nil
}

func (p *Packer) encode(pointer reflect.Value) ([]byte, error) {
	if p.encoder == nil {
		p.encoder = msgpack.NewEncoder(&p.out)
		p.encoder.UseCompactInts(true)
		p.encoder.UseArrayEncodedStructs(true)
	}
	p.out.Reset()
	err := p.encoder.EncodeValue(pointer.Elem())
	return p.out.Bytes(), err
}

func (p *Packer) decode(data []byte, pointer reflect.Value) (err error) {
	defer func() {
		// The library panics on some input, such as a map whose key is an array.
		if r := recover(); r != nil {
			err = fmt.Errorf("%w: %v", errMalformed, r)
		}
	}()
	if p.decoder == nil {
		p.decoder = msgpack.NewDecoder(&p.in)
	}
	p.in.Reset(data)
	p.decoder.Reset(&p.in)
	return p.decoder.DecodeValue(pointer.Elem())
}
