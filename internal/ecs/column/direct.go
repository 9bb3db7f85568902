package column

import (
	"reflect"
	"unsafe"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/codec/schema"
)

// Get returns the value of a component that an entry has.
func Get(e *donburi.Entry, c donburi.IComponentType) *schema.Value {
	return (*schema.Value)(e.Component(c))
}

// Find is Get for a component that the entry may lack, in which case it returns nil.
func Find(e *donburi.Entry, c donburi.IComponentType) *schema.Value {
	if !direct {
		if !e.HasComponent(c) {
			return nil
		}
		return Get(e, c)
	}
	at, columns := locate(e), columnsOf(e.World.StorageAccessor().Components.Storage(c))
	if uint(at.archetype) >= uint(len(columns)) || uint(at.row) >= uint(len(columns[at.archetype])) {
		return nil
	}
	return columns[at.archetype][at.row]
}

// New returns a component's default value, outside any world.
func New(c donburi.IComponentType) *schema.Value { return (*schema.Value)(c.New()) }

// Add gives an entry a component, whose storage is value from then on.
func Add(e *donburi.Entry, c donburi.IComponentType, value *schema.Value) {
	e.AddComponent(c, unsafe.Pointer(value))
}

// Donburi exports neither an entry's location nor a storage's slices, so this package reads its private fields.
// The flag direct says that they are laid out as expected. If not, the package uses donburi's slower methods, and warns.
var direct, locationOffset = checkLayout()

// location matches the first fields of donburi's Location.
type location struct{ archetype, row int }

// checkLayout reports whether donburi's private fields are as expected, and the offset of an entry's location.
func checkLayout() (ok bool, offset uintptr) {
	loc, ok := reflect.TypeFor[donburi.Entry]().FieldByName("loc")
	if !ok || loc.Type.Kind() != reflect.Pointer {
		return false, 0
	}
	isInt := func(name string, offset uintptr) bool {
		f, ok := loc.Type.Elem().FieldByName(name)
		return ok && f.Type.Kind() == reflect.Int && f.Offset == offset
	}
	storage := reflect.TypeOf(donburi.StorageAccessor{}.Components.Storage).Out(0).Elem()
	return isInt("Archetype", 0) && isInt("Component", unsafe.Offsetof(location{}.row)) &&
		storage.NumField() == 1 && storage.Field(0).Type == reflect.TypeFor[[][]unsafe.Pointer](), loc.Offset
}

func locate(e *donburi.Entry) *location {
	return *(**location)(unsafe.Add(unsafe.Pointer(e), locationOffset))
}

// columnsOf returns a component's values, by archetype and row. This function and the next
// are generic only because donburi's types are internal.
func columnsOf[Storage any](storage *Storage) [][]*schema.Value {
	return *(*[][]*schema.Value)(unsafe.Pointer(storage))
}

// gather reads part of a column without private fields, by one call of get for each row.
func gather[Archetype, Row ~int](get func(Archetype, Row) unsafe.Pointer, archetype, from int, buf []*schema.Value) []*schema.Value {
	for i := range buf {
		buf[i] = (*schema.Value)(get(Archetype(archetype), Row(from+i)))
	}
	return buf
}
