package pack

import (
	"errors"
	"fmt"
	"reflect"
	"time"
)

// The receiver decodes an interface into the library's generic types, such as map[string]any, so the sender refuses what does not fit those.
var (
	errAnyMap = errors.New("a map inside an any must have strings as keys; give the field the map's own type")
	errAnyKey = errors.New("an any that is a map's key must hold a bool, a number, a string or a time")
)

// encodeAny writes what an interface holds. The library would follow a cycle in it for ever, and
// send the fields that net tags exclude. References in it are not translated.
func (p *Packer) encodeAny(n *node, v reflect.Value, depth int) error {
	if v.IsNil() {
		return p.encoder.EncodeNil()
	}
	v = v.Elem()
	dynamic, err := p.dynamicNode(v.Type())
	switch {
	case err != nil:
		return err
	case n.isKey && p.insideAny && !dynamic.isString():
		return errAnyMap
	case n.isKey && !dynamic.isScalar():
		return errAnyKey
	case v.Kind() == reflect.Pointer:
		depth++ // it may lead back to this interface, through no container
	}
	addressable, outer := p.borrow(dynamic.typ), p.insideAny
	addressable.Set(v)
	p.insideAny = true
	err = p.encode(dynamic, addressable, depth)
	p.insideAny = outer
	p.release(addressable)
	return err
}

// dynamicNode returns the node for a type that an interface holds.
func (p *Packer) dynamicNode(t reflect.Type) (*node, error) {
	if p.dynamicNodes[t] == nil {
		inspected, err := Compile(t, nil)
		if err != nil {
			return nil, fmt.Errorf("the %s in an any: %w", t, err)
		}
		if p.dynamicNodes == nil {
			p.dynamicNodes = map[reflect.Type]*node{}
		}
		p.dynamicNodes[t] = inspected.root
	}
	return p.dynamicNodes[t], nil
}

func (n *node) isString() bool { return n.form == byKind && n.typ.Kind() == reflect.String }

func (n *node) isScalar() bool {
	return n.isString() || n.form == byKind && n.typ.Kind() <= reflect.Float64 || n.typ == reflect.TypeFor[time.Time]()
}
