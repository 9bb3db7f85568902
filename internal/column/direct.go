package column

import (
	"reflect"
	"unsafe"

	"github.com/yohamta/donburi"
)

// Donburi exports neither an entry's place nor a storage's slices, so this file reads
// its private fields. With a version that lays them out otherwise, the package goes by its methods.

var direct, placeOffset = inspect()

// place is the start of donburi's Location.
type place struct{ archetype, row int }

func inspect() (ok bool, offset uintptr) {
	loc, ok := reflect.TypeFor[donburi.Entry]().FieldByName("loc")
	if !ok || loc.Type.Kind() != reflect.Pointer {
		return false, 0
	}
	isInt := func(name string, offset uintptr) bool {
		f, ok := loc.Type.Elem().FieldByName(name)
		return ok && f.Type.Kind() == reflect.Int && f.Offset == offset
	}
	storage := reflect.TypeOf(donburi.StorageAccessor{}.Components.Storage).Out(0).Elem()
	return isInt("Archetype", 0) && isInt("Component", unsafe.Offsetof(place{}.row)) &&
		storage.NumField() == 1 && storage.Field(0).Type == reflect.TypeFor[[][]unsafe.Pointer](), loc.Offset
}

func locate(e *donburi.Entry) *place { return *(**place)(unsafe.Add(unsafe.Pointer(e), placeOffset)) }

func valuesOf(storage unsafe.Pointer, archetype int) []unsafe.Pointer {
	return (*(*[][]unsafe.Pointer)(storage))[archetype]
}
