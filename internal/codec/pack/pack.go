package pack

import (
	"bytes"
	"fmt"
	"reflect"

	"github.com/vmihailenco/msgpack/v5"
)

// A value's slices, maps and pointers may take this much memory for each byte of its encoding, plus
// the margin. Only elements that are mostly fields which do not travel come near that.
const (
	memoryPerByte = 32
	memoryMargin  = 64 << 10
)

var errTooLarge = fmt.Errorf("the value takes more than %d times its encoded size in memory", memoryPerByte)

// Packer encodes and decodes values, and reuses its buffers. Each goroutine needs its own.
// The zero value is ready to use.
type Packer struct {
	encoder      *msgpack.Encoder
	decoder      *msgpack.Decoder
	out          bytes.Buffer
	in           input
	scanner      scanner
	pool         []reflect.Value        // spare values, for the keys and values of maps, and what interfaces hold
	dynamicNodes map[reflect.Type]*node // for the types that have been met in interfaces

	// The call under way.
	toWire    func(uint64) uint32
	fromWire  func(uint32) uint64
	named     bool
	lenient   bool
	insideAny bool
	needsScan bool   // the output may hold a map to sort, a float to refuse, or bytes that a type's own encoder wrote
	data      []byte // what in reads
	memory    int64  // bytes that the value's containers have taken so far
}

// Marshal encodes what pointer points to. The result is valid until p is used again.
func (p *Packer) Marshal(t *Type, pointer reflect.Value, toWire func(uint64) uint32) ([]byte, error) {
	if p.encoder == nil {
		p.encoder = msgpack.NewEncoder(&p.out)
		p.resetEncoder()
	}
	p.out.Reset()
	p.toWire, p.named, p.insideAny, p.memory = toWire, t.Named, false, 0
	p.needsScan = t.Finite || t.Named
	if err := p.encode(t.root, pointer.Elem(), 0); err != nil {
		return nil, err
	}
	data := p.out.Bytes()
	if p.memory > memoryLimit(int64(len(data))) {
		return nil, errTooLarge // the receiver would refuse it, and the sender can tell the game
	}
	if !p.needsScan {
		return data, nil
	}
	if err := p.scanner.scan(data, true, t.Finite); err != nil {
		return nil, err
	}
	return data, nil
}

// MarshalOrNil is Marshal for a value that the game has not asked to send. It returns nil if that fails, or if a type's own encoder panics.
func (p *Packer) MarshalOrNil(t *Type, pointer reflect.Value, toWire func(uint64) uint32) (data []byte) {
	defer func() { _ = recover() }()
	data, _ = p.Marshal(t, pointer, toWire)
	return data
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
	p.resetDecoder()
	p.fromWire, p.named, p.lenient, p.memory = fromWire, t.Named, t.lenient, 0
	return p.decode(t.root, pointer.Elem())
}

func (p *Packer) resetEncoder() {
	p.encoder.Reset(&p.out)
	p.encoder.UseCompactInts(true)
	p.encoder.UseArrayEncodedStructs(true)
}

func (p *Packer) resetDecoder() {
	p.decoder.Reset(&p.in)
	p.in.blocked = p.in.blocked[:0]
}

func memoryLimit(encoded int64) int64 { return memoryPerByte*encoded + memoryMargin }

// countMemory adds the memory that count elements of the container n take.
// It counts alike on every machine, so that a receiver refuses nothing that its sender has let pass.
func (p *Packer) countMemory(n *node, count int) {
	size := n.elem.size
	if n.key != nil {
		size += n.key.size
	}
	p.memory += int64(count) * size
}
