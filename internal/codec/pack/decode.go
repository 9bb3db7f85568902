package pack

import (
	"math"
	"reflect"

	"github.com/vmihailenco/msgpack/v5/msgpcode"
)

// decode reads into v, a zero value. The input has been scanned, so its lengths are true and its nesting is bounded.
func (p *Packer) decode(n *node, v reflect.Value) error {
	if p.lenient {
		return p.decodeLeniently(n, v)
	}
	if p.named {
		return p.decodeNamed(n, v)
	}
	return p.decodeCompact(n, v)
}

// decodeCompact checks the signs of numbers, since the library wraps one that its result cannot hold.
func (p *Packer) decodeCompact(n *node, v reflect.Value) error {
	switch d, kind := p.decoder, v.Kind(); {
	case n.form == asRef:
		wire, err := d.DecodeUint64()
		if err = fits(wire <= math.MaxUint32, err); err == nil {
			v.SetUint(p.fromWire(uint32(wire)))
		}
		return err
	case n.form == asAny:
		return d.DecodeValue(v)
	case n.form == byLibrary:
		return p.decodeOwn(v)
	case n.form == asBytes:
		data, err := d.DecodeBytes()
		if kind == reflect.Slice {
			v.SetBytes(data)
		} else {
			copy(v.Bytes(), data)
		}
		return fits(len(data) == v.Len(), err)
	case kind == reflect.Bool:
		b, err := d.DecodeBool()
		v.SetBool(b)
		return err
	case v.CanInt():
		unsigned := p.peek() == msgpcode.Uint64
		i, err := d.DecodeInt64()
		v.SetInt(i)
		return fits(!v.OverflowInt(i) && (i >= 0 || !unsigned), err)
	case v.CanUint():
		unsigned := p.peek() == msgpcode.Uint64
		u, err := d.DecodeUint64()
		v.SetUint(u)
		return fits(!v.OverflowUint(u) && (int64(u) >= 0 || unsigned), err)
	case v.CanFloat() && p.peek() == msgpcode.Uint64:
		u, err := d.DecodeUint64()
		v.SetFloat(float64(u))
		return err
	case v.CanFloat():
		f, err := d.DecodeFloat64()
		v.SetFloat(f)
		return fits(!v.OverflowFloat(f), err)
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

// decodeOwn holds a type's own decoder to one value, so that reading goes on where the scan has been.
func (p *Packer) decodeOwn(v reflect.Value) error {
	end, err := p.scanner.walk(p.data, p.offset(), 0)
	if err == nil {
		err = p.decoder.DecodeValue(v)
	}
	return fits(p.offset() == end, err)
}

// mapLen refuses an extension. The library would look for the map inside it, where nothing has been scanned.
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

// fits returns err, or failing that whether what was read suits its type.
func fits(ok bool, err error) error {
	if err == nil && !ok {
		return errMalformed
	}
	return err
}

// afford comes before the allocation of some elements of the container n.
func (p *Packer) afford(n *node, count int) error {
	if p.charge(n, count); p.memory > allowance(p.in.Size()) {
		return errTooLarge
	}
	return nil
}

func (p *Packer) decodePointer(n *node, v reflect.Value) error {
	if p.peek() == msgpcode.Nil {
		return p.decoder.DecodeNil()
	}
	if err := p.afford(n, 1); err != nil {
		return err
	}
	v.Set(reflect.New(n.elem.typ))
	return p.decode(n.elem, v.Elem())
}

// decodeArray reads a struct, an array or a slice.
func (p *Packer) decodeArray(n *node, v reflect.Value) error {
	count, err := p.decoder.DecodeArrayLen()
	switch {
	case v.Kind() == reflect.Struct:
		err = fits(count == len(n.fields), err)
		for i := 0; i < count && err == nil; i++ {
			err = p.decode(n.fields[i].node, v.Field(n.fields[i].index))
		}
		return err
	case v.Kind() == reflect.Array:
		err = fits(count == v.Len(), err)
	case err == nil && count >= 0:
		if err = p.afford(n, count); err == nil {
			v.Set(reflect.MakeSlice(n.typ, count, count))
		}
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
	if err := p.afford(n, count); err != nil {
		return err
	}
	v.Set(reflect.MakeMapWithSize(n.typ, count))
	if count == 0 {
		return nil
	}
	key, value := p.borrow(n.key.typ), p.borrow(n.elem.typ)
	defer p.giveBack(key, value)
	for range count {
		key.SetZero()
		value.SetZero()
		if err := p.decode(n.key, key); err != nil {
			return err
		}
		if err := p.decode(n.elem, value); err != nil {
			return err
		}
		if n.key.form != asRef || !key.IsZero() {
			v.SetMapIndex(key, value)
		}
	}
	return nil
}
