package pack

import "reflect"

// ClearReferences zeroes each reference inside a settable value for which dead reports true.
// It leaves the keys of maps, which would collide, and whatever is nested too deeply to travel.
func (t *Type) ClearReferences(v reflect.Value, dead func(reference uint64) bool) {
	t.root.clearReferences(v, dead, 0)
}

func (n *node) clearReferences(v reflect.Value, dead func(uint64) bool, depth int) (changed bool) {
	if n.form == asReference && v.Uint() != 0 && dead(v.Uint()) {
		v.SetZero()
		return true
	}
	depth++
	if n.form != byKind || depth > maxDepth {
		return false
	}
	switch n.typ.Kind() {
	case reflect.Struct:
		for _, f := range n.fields {
			changed = f.clearReferences(v.Field(f.index), dead, depth) || changed
		}
	case reflect.Slice, reflect.Array:
		for i := range v.Len() {
			changed = n.elem.clearReferences(v.Index(i), dead, depth) || changed
		}
	case reflect.Pointer:
		changed = !v.IsNil() && n.elem.clearReferences(v.Elem(), dead, depth)
	case reflect.Map:
		element := reflect.New(n.elem.typ).Elem()
		for entries := v.MapRange(); entries.Next(); {
			element.SetIterValue(entries)
			if n.elem.clearReferences(element, dead, depth) {
				v.SetMapIndex(entries.Key(), element)
				changed = true
			}
		}
	}
	return changed
}
