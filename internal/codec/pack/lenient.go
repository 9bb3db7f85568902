package pack

import (
	"io"
	"reflect"
	"slices"
)

// Lasting returns t for what is stored: a struct is a map by field name, and decoding skips the
// fields that it has lost, or that now have a type which cannot hold their value.
func (t *Type) Lasting() *Type {
	lasting := *t
	lasting.Named, lasting.lenient = true, true
	return &lasting
}

func (p *Packer) decodeLeniently(n *node, v reflect.Value) error {
	if n.form != byKind || v.Kind() != reflect.Struct {
		return p.decodeCompact(n, v)
	}
	count, err := p.mapLen()
	for ; count > 0 && err == nil; count-- {
		var name string
		if name, err = p.decoder.DecodeString(); err != nil {
			break
		}
		start := p.offset()
		if i := slices.IndexFunc(n.fields, func(f field) bool { return f.name == name }); i >= 0 {
			into := v.Field(n.fields[i].index)
			if p.decode(n.fields[i].node, into) == nil {
				continue
			}
			if into.CanSet() { // an embedded struct may be unexported
				into.SetZero()
			}
		}
		_, _ = p.in.Seek(int64(start), io.SeekStart) // it has been there
		err = p.decoder.Skip()
	}
	return err
}
