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
	data := p.out.Bytes()[start:]
	if err := p.scanner.scan(data, false, false); err != nil {
		return fmt.Errorf("the encoder of %s must write exactly one value, such as an array: %w", v.Type(), err)
	}
	if hasInternedString(data) {
		return fmt.Errorf("the encoder of %s interns strings, which cannot travel; remove the option intern", v.Type())
	}
	return nil
}

// hasInternedString reports whether a scanned value refers back to an earlier string.
// Sorting a map could move the reference before that string, and its index may look like a false map.
func hasInternedString(data []byte) bool {
	const internedStringType = 0x80 // the library's extension for such a reference
	for at := 0; at < len(data); {
		code := data[at]
		if msgpcode.IsExt(code) && data[at+extensionHeaderSize(code)-1] == internedStringType {
			return true
		}
		at, _, _, _ = parseHeader(data, at)
	}
	return false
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
	p.in.blocked = append(p.in.blocked, end) // the values that follow may hold false maps too
	err = p.decoder.DecodeValue(v)
	return malformedUnless(p.offset() == end, err)
}

// blockFalseMaps looks through the scanned bytes from at to end for false maps: extensions
// whose contents the library would take for a map, but which are not whole values.
//
// Asked for a map, the library steps into an extension and allocates whatever the headers from there on claim. A false map cannot
// be refused outright, since the bytes of a time.Time may be one. But the library reads a time whole, and a header byte by byte.
func (p *Packer) blockFalseMaps(at, end, depth int) {
	for at < end {
		code := p.data[at]
		contents := at + extensionHeaderSize(code)
		at, _, _, _ = parseHeader(p.data, at)
		if !msgpcode.IsExt(code) || contents == len(p.data) || !beginsMap(p.data[contents]) {
			continue
		}
		if p.holdsValues(contents, at, depth+1) {
			p.blockFalseMaps(contents, at, depth+1)
		} else {
			p.in.blocked = append(p.in.blocked, contents)
		}
	}
}

// holdsValues reports whether the bytes from at to end are one or more whole values.
func (p *Packer) holdsValues(at, end, depth int) bool {
	for {
		var err error
		at, err = p.scanner.walk(p.data[:end], at, depth)
		if err != nil || at == end {
			return err == nil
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

// beginsMap reports whether the library accepts a code as the start of a map, which may be nil.
func beginsMap(code byte) bool {
	return msgpcode.IsFixedMap(code) || code == msgpcode.Map16 || code == msgpcode.Map32 || code == msgpcode.Nil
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
