package pack

import (
	"math"
	"reflect"

	"github.com/vmihailenco/msgpack/v5/msgpcode"
)

// decode reads into v, a zero value. The input has been scanned, so its lengths stay within it and its nesting is bounded.
func (p *Packer) decode(n *node, v reflect.Value) error {
	switch {
	case p.lenient && n.form == byKind && v.Kind() == reflect.Struct:
		return p.decodeFields(n, v)
	case p.named && !p.lenient:
		return p.decodeNamed(n, v)
	}
	return p.decodeCompact(n, v)
}

// decodeCompact reads a value as it is written for a type that is not Named.
// It checks the signs of numbers, since the library wraps one that its result cannot hold.
func (p *Packer) decodeCompact(n *node, v reflect.Value) error {
	switch d, kind := p.decoder, v.Kind(); {
	case n.form == asReference:
		wire, err := d.DecodeUint64()
		err = malformedUnless(wire <= math.MaxUint32, err)
		if err == nil {
			v.SetUint(p.fromWire(uint32(wire)))
		}
		return err
	case n.form == asAny:
		return d.DecodeValue(v)
	case n.form == asCustom:
		return p.decodeCustom(v)
	case n.form == asBytes:
		data, err := d.DecodeBytes()
		if kind == reflect.Slice {
			v.SetBytes(data)
		} else {
			copy(v.Bytes(), data)
		}
		return malformedUnless(len(data) == v.Len(), err)
	case kind == reflect.Bool:
		b, err := d.DecodeBool()
		v.SetBool(b)
		return err
	case v.CanInt():
		unsigned := p.peek() == msgpcode.Uint64
		i, err := d.DecodeInt64()
		v.SetInt(i)
		return malformedUnless(!v.OverflowInt(i) && (i >= 0 || !unsigned), err)
	case v.CanUint():
		unsigned := p.peek() == msgpcode.Uint64
		u, err := d.DecodeUint64()
		v.SetUint(u)
		return malformedUnless(!v.OverflowUint(u) && (int64(u) >= 0 || unsigned), err)
	case v.CanFloat() && p.peek() == msgpcode.Uint64:
		u, err := d.DecodeUint64()
		v.SetFloat(float64(u))
		return err
	case v.CanFloat():
		f, err := d.DecodeFloat64()
		v.SetFloat(f)
		return malformedUnless(!v.OverflowFloat(f), err)
	case kind == reflect.String:
		s, err := d.DecodeString()
		v.SetString(s)
		return err
	case kind == reflect.Pointer:
		return p.decodePointer(n, v)
	case kind == reflect.Map:
		return p.decodeMap(n, v)
	}
	return p.decodeArray(n, v)
}

// mapLen reads a map's header. It refuses an extension: the library would look for the map inside it, which has not been scanned.
func (p *Packer) mapLen() (int, error) {
	if msgpcode.IsExt(p.peek()) {
		return 0, errMalformed
	}
	return p.decoder.DecodeMapLen()
}

func (p *Packer) offset() int { return len(p.data) - p.in.Len() }

// peek returns the next byte. At the end it is zero, and the next read fails.
func (p *Packer) peek() byte {
	code, _ := p.decoder.PeekCode()
	return code
}

// malformedUnless returns err, or errMalformed if there is none and ok is false.
func malformedUnless(ok bool, err error) error {
	if err == nil && !ok {
		return errMalformed
	}
	return err
}

// reserveMemory is countMemory, and fails beyond the limit. Call it before allocating.
func (p *Packer) reserveMemory(n *node, count int) error {
	p.countMemory(n, count)
	if p.memory > memoryLimit(p.in.Size()) {
		return errTooLarge
	}
	return nil
}

func (p *Packer) decodePointer(n *node, v reflect.Value) error {
	if p.peek() == msgpcode.Nil {
		return p.decoder.DecodeNil()
	}
	if err := p.reserveMemory(n, 1); err != nil {
		return err
	}
	v.Set(reflect.New(n.elem.typ))
	return p.decode(n.elem, v.Elem())
}

// decodeArray reads a struct, an array or a slice.
func (p *Packer) decodeArray(n *node, v reflect.Value) error {
	count, err := p.decoder.DecodeArrayLen()
	switch {
	case n.wireFields != nil && err == nil:
		return p.decodeBridged(n, v, count)
	case v.Kind() == reflect.Struct:
		err = malformedUnless(count == len(n.fields), err)
		for i := 0; i < count && err == nil; i++ {
			err = p.decode(n.fields[i].node, v.Field(n.fields[i].index))
		}
		return err
	case v.Kind() == reflect.Array:
		err = malformedUnless(count == v.Len(), err)
	case err == nil && count >= 0:
		if err := p.reserveMemory(n, count); err != nil {
			return err
		}
		v.Set(reflect.MakeSlice(n.typ, count, count))
	}
	for i := 0; i < count && err == nil; i++ {
		err = p.decode(n.elem, v.Index(i))
	}
	return err
}

// decodeMap leaves out an entry whose key refers to nothing on this side.
func (p *Packer) decodeMap(n *node, v reflect.Value) error {
	count, err := p.mapLen()
	if err != nil || count < 0 {
		return err
	}
	if err := p.reserveMemory(n, count); err != nil {
		return err
	}
	v.Set(reflect.MakeMapWithSize(n.typ, count))
	if count == 0 {
		return nil
	}
	key, value := p.borrow(n.key.typ), p.borrow(n.elem.typ)
	defer p.release(key, value)
	for range count {
		key.SetZero()
		value.SetZero()
		if err := p.decode(n.key, key); err != nil {
			return err
		}
		if err := p.decode(n.elem, value); err != nil {
			return err
		}
		if n.key.form != asReference || !key.IsZero() {
			v.SetMapIndex(key, value)
		}
	}
	return nil
}
