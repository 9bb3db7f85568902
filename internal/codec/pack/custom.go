package pack

import (
	"bytes"
	"fmt"
	"reflect"
	"slices"

	"github.com/vmihailenco/msgpack/v5/msgpcode"
)

// This file runs the encoders and decoders that a game's types have. Each value stands alone:
// the library's options and interned strings do not outlast it.

// encodeCustom runs a type's own encoder, which must write exactly one value.
func (p *Packer) encodeCustom(v reflect.Value) error {
	defer p.resetEncoder()
	start := p.out.Len()
	if err := p.encoder.EncodeValue(v); err != nil {
		return err
	}
	if err := p.scanner.scan(p.out.Bytes()[start:], false, false); err != nil {
		return fmt.Errorf("the encoder of %s must write exactly one value, such as an array: %w", v.Type(), err)
	}
	return nil
}

// decodeCustom runs a type's own decoder, which must read exactly one value: only where a value starts have lengths been checked.
func (p *Packer) decodeCustom(v reflect.Value) error {
	defer p.resetDecoder()
	start := p.offset()
	end, err := p.scanner.walk(p.data, start, 0)
	if err != nil {
		return err
	}
	p.blockFalseMaps(start, end, 0)
	err = p.decoder.DecodeValue(v)
	return malformedUnless(p.offset() == end, err)
}

// blockFalseMaps looks through the scanned bytes from at to end for extensions whose contents begin like a map but are none.
//
// Asked for a map, the library steps into an extension and allocates whatever the header in there claims. Such an extension
// cannot be refused outright, since the bytes of a time.Time may begin like a map. But the library reads a time whole, and a header by bytes.
func (p *Packer) blockFalseMaps(at, end, depth int) {
	for at < end {
		code := p.data[at]
		next, _, _, _ := parseHeader(p.data, at)
		contents := at + extensionHeaderSize(code)
		at = next
		if !msgpcode.IsExt(code) || contents == next || !isMapCode(p.data[contents]) {
			continue
		}
		mapEnd, err := p.scanner.walk(p.data[:next], contents, depth+1)
		if err == nil && mapEnd == next {
			p.blockFalseMaps(contents, next, depth+1)
		} else {
			p.in.blocked = append(p.in.blocked, contents)
		}
	}
}

// extensionHeaderSize returns the bytes that an extension's code, length and type take.
func extensionHeaderSize(code byte) int {
	if code >= msgpcode.Ext8 && code <= msgpcode.Ext32 {
		return 2 + 1<<(code-msgpcode.Ext8)
	}
	return 2
}

func isMapCode(code byte) bool {
	return msgpcode.IsFixedMap(code) || code == msgpcode.Map16 || code == msgpcode.Map32
}

// input is what the library's decoder reads from.
type input struct {
	bytes.Reader
	blocked []int // offsets at which ReadByte fails, ascending
}

func (in *input) ReadByte() (byte, error) {
	if len(in.blocked) > 0 {
		if _, found := slices.BinarySearch(in.blocked, int(in.Size())-in.Len()); found {
			return 0, errMalformed
		}
	}
	return in.Reader.ReadByte()
}
