package pack

import "reflect"

// Unlink zeroes each reference inside a settable value for which dead reports true.
// It leaves the keys of maps, which would collide, and whatever is nested too deeply to travel.
func (t *Type) Unlink(v reflect.Value, dead func(reference uint64) bool) {
	t.root.unlink(v, dead, 0)
}

func (n *node) unlink(v reflect.Value, dead func(uint64) bool, depth int) (changed bool) {
	if depth++; n.form == asRef {
		if changed = v.Uint() != 0 && dead(v.Uint()); changed {
			v.SetZero()
		}
		return changed
	}
	if n.form != byKind || depth > maxDepth {
		return false
	}
	switch n.typ.Kind() {
	case reflect.Struct:
		for _, f := range n.fields {
			changed = f.unlink(v.Field(f.index), dead, depth) || changed
		}
	case reflect.Slice, reflect.Array:
		for i := range v.Len() {
			changed = n.elem.unlink(v.Index(i), dead, depth) || changed
		}
	case reflect.Pointer:
		changed = !v.IsNil() && n.elem.unlink(v.Elem(), dead, depth)
	case reflect.Map:
		element := reflect.New(n.elem.typ).Elem()
		for each := v.MapRange(); each.Next(); {
			if element.SetIterValue(each); n.elem.unlink(element, dead, depth) {
				v.SetMapIndex(each.Key(), element)
				changed = true
			}
		}
	}
	return changed
}
