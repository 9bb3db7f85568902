package pack

import "reflect"

// SizeOf returns how many bytes of memory a type takes on a 64-bit machine, whatever this one is.
// A limit that is worked out from it is therefore the same on both sides.
func SizeOf(t reflect.Type) int64 {
	size, _ := layoutOf(t)
	return size
}

// layoutOf returns the size and the alignment that Go gives a type on a 64-bit machine.
func layoutOf(t reflect.Type) (size, align int64) {
	const word = 8
	switch t.Kind() {
	case reflect.Int, reflect.Uint, reflect.Uintptr, reflect.Int64, reflect.Uint64, reflect.Float64,
		reflect.Pointer, reflect.UnsafePointer, reflect.Map, reflect.Chan, reflect.Func:
		return word, word
	case reflect.String, reflect.Interface, reflect.Complex128:
		return 2 * word, word
	case reflect.Slice:
		return 3 * word, word
	case reflect.Array:
		size, align = layoutOf(t.Elem())
		return size * int64(t.Len()), align
	case reflect.Struct:
		return layoutOfStruct(t)
	}
	return int64(t.Size()), int64(t.Align())
}

func layoutOfStruct(t reflect.Type) (size, align int64) {
	align = 1
	endsEmpty := false
	for f := range t.Fields() {
		fieldSize, fieldAlign := layoutOf(f.Type)
		size = roundUp(size, fieldAlign) + fieldSize
		align = max(align, fieldAlign)
		endsEmpty = fieldSize == 0
	}
	if endsEmpty && size > 0 {
		size++ // Go keeps the address of the last field inside the struct
	}
	return roundUp(size, align), align
}

func roundUp(n, multiple int64) int64 { return (n + multiple - 1) / multiple * multiple }
