package pack

import (
	"errors"
	"fmt"
	"reflect"
	"time"
)

// What an interface holds arrives as MessagePack's own types, so the sender refuses what those cannot be.
var (
	errAnyMap = errors.New("a map inside an any must have strings as keys; give the field the map's own type")
	errAnyKey = errors.New("an any that is a map's key must hold a bool, a number, a string or a time")
)

// encodeAny walks what an interface holds. The library would follow a cycle in it for ever, and
// send the fields that net tags hold back. References in it are numbers like any other.
func (p *Packer) encodeAny(n *node, v reflect.Value, depth int) error {
	if v.IsNil() {
		return p.encoder.EncodeNil()
	}
	v = v.Elem()
	held, err := p.held(v.Type())
	switch {
	case err != nil:
		return err
	case n.isKey && p.insideAny && !held.isText():
		return errAnyMap
	case n.isKey && !held.isScalar():
		return errAnyKey
	case v.Kind() == reflect.Pointer:
		depth++ // it may lead back to this interface, through no container
	}
	addressable, outer := p.borrow(held.typ), p.insideAny
	addressable.Set(v)
	p.insideAny = true
	err = p.encode(held, addressable, depth)
	p.insideAny = outer
	p.giveBack(addressable)
	return err
}

func (p *Packer) held(t reflect.Type) (*node, error) {
	if p.seen[t] == nil {
		inspected, err := Inspect(t, nil)
		if err != nil {
			return nil, fmt.Errorf("the %s in an any: %w", t, err)
		}
		if p.seen == nil {
			p.seen = map[reflect.Type]*node{}
		}
		p.seen[t] = inspected.root
	}
	return p.seen[t], nil
}

func (n *node) isText() bool { return n.form == byKind && n.typ.Kind() == reflect.String }

func (n *node) isScalar() bool {
	return n.isText() || n.form == byKind && n.typ.Kind() <= reflect.Float64 || n.typ == reflect.TypeFor[time.Time]()
}
