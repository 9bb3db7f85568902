package pack

import "reflect"

// encode writes v, which is addressable.
func (p *Packer) encode(n *node, v reflect.Value, depth int) (err error) {
	switch e, kind := p.encoder, v.Kind(); {
	case depth > maxDepth:
		return errTooDeep
	case n.form == asReference:
		return e.EncodeUint(uint64(p.toWire(v.Uint())))
	case n.form == asAny:
		p.needsScan = true
		return p.encodeAny(n, v, depth)
	case n.form == asCustom:
		p.needsScan = true
		return p.encodeCustom(v)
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
	case n.wireFields != nil:
		return p.encodeBridged(n, v, depth)
	case kind == reflect.Struct:
		return p.encodeStruct(n, v, depth)
	case kind != reflect.Array && v.IsNil():
		return e.EncodeNil()
	case kind == reflect.Pointer:
		p.countMemory(n, 1)
		return p.encode(n.elem, v.Elem(), depth)
	case kind == reflect.Map:
		return p.encodeMap(n, v, depth)
	case kind == reflect.Slice:
		p.countMemory(n, v.Len())
	}
	err = p.encoder.EncodeArrayLen(v.Len())
	if flat := n.flatElem; flat != nil && !p.named && depth+flat.depth < maxDepth {
		p.encodeFlatElements(flat, v)
		return err
	}
	for i := 0; i < v.Len() && err == nil; i++ {
		err = p.encode(n.elem, v.Index(i), depth+1)
	}
	return err
}

func (p *Packer) encodeStruct(n *node, v reflect.Value, depth int) (err error) {
	named := p.named && !p.insideAny
	if named {
		err = p.encoder.EncodeMapLen(len(n.fields))
	} else {
		err = p.encoder.EncodeArrayLen(len(n.fields))
	}
	for i := 0; i < len(n.fields) && err == nil; i++ {
		f := &n.fields[i]
		if named {
			_ = p.encoder.EncodeString(f.name) // writing to a buffer cannot fail
		}
		err = p.encode(f.node, v.Field(f.index), depth+1)
	}
	return err
}

// encodeMap leaves out an entry whose key refers to nothing, since all such entries would have the same key.
func (p *Packer) encodeMap(n *node, v reflect.Value, depth int) error {
	count := v.Len()
	if count == 0 {
		return p.encoder.EncodeMapLen(0)
	}
	p.needsScan = true
	key, value := p.borrow(n.key.typ), p.borrow(n.elem.typ)
	defer p.release(key, value)
	if p.insideAny && n.key.form != asAny && !n.key.isString() {
		return errAnyMap
	}
	isDangling := func() bool { return n.key.form == asReference && p.toWire(key.Uint()) == 0 }
	for entries := v.MapRange(); n.key.form == asReference && entries.Next(); {
		key.SetIterKey(entries)
		if isDangling() {
			count--
		}
	}
	p.countMemory(n, count)
	err := p.encoder.EncodeMapLen(count)
	for entries := v.MapRange(); err == nil && entries.Next(); {
		key.SetIterKey(entries)
		if isDangling() {
			continue
		}
		err = p.encode(n.key, key, depth+1)
		if err == nil {
			value.SetIterValue(entries)
			err = p.encode(n.elem, value, depth+1)
		}
	}
	return err
}

// borrow returns an addressable zero value, so that walking a map allocates nothing. Return it with release.
func (p *Packer) borrow(t reflect.Type) reflect.Value {
	for i, v := range p.pool {
		if v.Type() == t {
			last := len(p.pool) - 1
			p.pool[i], p.pool = p.pool[last], p.pool[:last]
			return v
		}
	}
	return reflect.New(t).Elem()
}

func (p *Packer) release(borrowed ...reflect.Value) {
	for _, v := range borrowed {
		v.SetZero()
		p.pool = append(p.pool, v)
	}
}
