package pack

import "reflect"

// encode writes v, which is addressable. Writing to a buffer cannot fail, so headers go unchecked.
func (p *Packer) encode(n *node, v reflect.Value, depth int) (err error) {
	switch e, kind := p.encoder, v.Kind(); {
	case depth > maxDepth:
		return errTooDeep
	case n.form == asRef:
		return e.EncodeUint(uint64(p.toWire(v.Uint())))
	case n.form == asAny:
		return p.encodeAny(n, v, depth)
	case n.form == byLibrary:
		return e.EncodeValue(v)
	case n.form == asBytes:
		return e.EncodeBytes(v.Bytes())
	case kind == reflect.Bool:
		return e.EncodeBool(v.Bool())
	case v.CanInt():
		return e.EncodeInt(v.Int())
	case v.CanUint():
		return e.EncodeUint(v.Uint())
	case kind == reflect.Float32:
		return e.EncodeFloat32(float32(v.Float()))
	case kind == reflect.Float64:
		return e.EncodeFloat64(v.Float())
	case kind == reflect.String:
		return e.EncodeString(v.String())
	case kind == reflect.Struct && p.named && !p.insideAny:
		return p.encodeFields(n, v, depth)
	case kind == reflect.Struct:
		err = e.EncodeArrayLen(len(n.fields))
		for i := 0; i < len(n.fields) && err == nil; i++ {
			err = p.encode(n.fields[i].node, v.Field(n.fields[i].index), depth+1)
		}
		return err
	case kind != reflect.Array && v.IsNil():
		return e.EncodeNil()
	case kind == reflect.Pointer:
		p.charge(n, 1)
		return p.encode(n.elem, v.Elem(), depth)
	case kind == reflect.Map:
		return p.encodeMap(n, v, depth)
	case kind == reflect.Slice:
		p.charge(n, v.Len())
	}
	err = p.encoder.EncodeArrayLen(v.Len())
	for i := 0; i < v.Len() && err == nil; i++ {
		err = p.encode(n.elem, v.Index(i), depth+1)
	}
	return err
}

// encodeMap leaves out an entry whose key refers to nothing, since all such entries would fall on one key.
func (p *Packer) encodeMap(n *node, v reflect.Value, depth int) error {
	count := v.Len()
	if count == 0 {
		return p.encoder.EncodeMapLen(0)
	}
	key, value := p.borrow(n.key.typ), p.borrow(n.elem.typ)
	defer p.giveBack(key, value)
	if p.insideAny && n.key.form != asAny && !n.key.isText() {
		return errAnyMap
	}
	dangles := func() bool { return n.key.form == asRef && p.toWire(key.Uint()) == 0 }
	for entries := v.MapRange(); n.key.form == asRef && entries.Next(); {
		if key.SetIterKey(entries); dangles() {
			count--
		}
	}
	p.charge(n, count)
	err := p.encoder.EncodeMapLen(count)
	for entries := v.MapRange(); err == nil && entries.Next(); {
		if key.SetIterKey(entries); dangles() {
			continue
		}
		if err = p.encode(n.key, key, depth+1); err == nil {
			value.SetIterValue(entries)
			err = p.encode(n.elem, value, depth+1)
		}
	}
	return err
}

// borrow returns an addressable zero value, so that walking a map allocates nothing.
func (p *Packer) borrow(t reflect.Type) reflect.Value {
	for i, v := range p.spare {
		if v.Type() == t {
			last := len(p.spare) - 1
			p.spare[i], p.spare = p.spare[last], p.spare[:last]
			return v
		}
	}
	return reflect.New(t).Elem()
}

func (p *Packer) giveBack(borrowed ...reflect.Value) {
	for _, v := range borrowed {
		v.SetZero()
		p.spare = append(p.spare, v)
	}
}
