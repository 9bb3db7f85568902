// Package pack is MessagePack made fit for replication: equal values give equal
// bytes, references are translated, and hostile input is refused before anything
// is allocated for it.
//
// A struct is an array of its fields. The library reads and writes the leaves;
// this package walks the containers, since the library would allocate whatever
// a header asks for, and follow a cycle for ever.
package pack

import (
	"bytes"
	"fmt"
	"reflect"

	"github.com/vmihailenco/msgpack/v5"
)

// A value's slices, maps and pointers may take this many bytes of memory. Only
// elements that are mostly fields which do not travel come near it.
const (
	memoryPerByte = 32
	memoryMargin  = 64 << 10
)

var errTooLarge = fmt.Errorf("the value takes more than %d times its encoded size in memory", memoryPerByte)

// Packer holds one goroutine's buffers. The zero value is ready to use.
type Packer struct {
	encoder *msgpack.Encoder
	decoder *msgpack.Decoder
	out     bytes.Buffer
	in      bytes.Reader
	scanner scanner
	spare   []reflect.Value        // for the keys and values of maps, and what interfaces hold
	seen    map[reflect.Type]*node // in interfaces

	// The call under way.
	toWire    func(uint64) uint32
	fromWire  func(uint32) uint64
	named     bool
	lenient   bool
	insideAny bool
	data      []byte // what in reads
	memory    int64  // bytes that the value's containers have taken so far
}

// Marshal encodes what pointer points to. The result is valid until p is used again.
func (p *Packer) Marshal(t *Type, pointer reflect.Value, toWire func(uint64) uint32) ([]byte, error) {
	if p.encoder == nil {
		p.encoder = msgpack.NewEncoder(&p.out)
		p.encoder.UseCompactInts(true)
		p.encoder.UseArrayEncodedStructs(true)
	}
	p.out.Reset()
	p.toWire, p.named, p.insideAny, p.memory = toWire, t.Named, false, 0
	if err := p.encode(t.root, pointer.Elem(), 0); err != nil {
		return nil, err
	}
	data := p.out.Bytes()
	if p.memory > allowance(int64(len(data))) {
		return nil, errTooLarge // here, where the game hears of it
	}
	if err := p.scanner.scan(data, true, t.Finite); err != nil {
		return nil, err
	}
	return data, nil
}

// Unmarshal decodes data, which may be hostile, into the zero value that pointer points to.
func (p *Packer) Unmarshal(t *Type, data []byte, pointer reflect.Value, fromWire func(uint32) uint64) (err error) {
	if err := p.scanner.scan(data, false, t.Finite); err != nil {
		return err
	}
	defer func() {
		p.data = nil
		// A type's own decoder may panic, and so does a map given a key that cannot be hashed.
		if r := recover(); r != nil {
			err = fmt.Errorf("%w: %v", errMalformed, r)
		}
	}()
	if p.decoder == nil {
		p.decoder = msgpack.NewDecoder(&p.in)
	}
	p.data = data
	p.in.Reset(data)
	p.decoder.Reset(&p.in)
	p.fromWire, p.named, p.lenient, p.memory = fromWire, t.Named, t.lenient, 0
	return p.decode(t.root, pointer.Elem())
}

func allowance(encoded int64) int64 { return memoryPerByte*encoded + memoryMargin }

// charge counts the memory for some elements of the container n.
func (p *Packer) charge(n *node, count int) {
	size := n.elem.typ.Size()
	if n.key != nil {
		size += n.key.typ.Size()
	}
	p.memory += int64(count) * int64(size)
}
