package systems

import (
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// specOption is what every option of this package returns. It carries a function that edits a component spec, which package
// ecs unwraps and runs when it compiles the game. The embedded ecs.Option has no effect, and only satisfies the interface.
type specOption struct {
	ecs.Option
	plan.Private[plan.Option]
}

// newOption returns an option whose errors start with its name.
func newOption(name string, apply plan.Option) ecs.Option {
	return specOption{ecs.Flag(0), plan.Wrap[plan.Option](func(game *plan.Plan, spec *plan.ComponentSpec) error {
		if err := apply(game, spec); err != nil {
			return fmt.Errorf("systems.%s: %w", name, err)
		}
		return nil
	})}
}

var errNilFunction = errors.New("its function is nil")

// checkFunction checks that a game's function is not nil, and that T, which it takes, is the type t that it will be given.
func checkFunction[T any](function any, t reflect.Type) error {
	if reflect.ValueOf(function).IsNil() {
		return errNilFunction
	}
	if given := reflect.TypeFor[T](); given != t {
		return fmt.Errorf("its function takes a %s; it must take a %s", given, t)
	}
	return nil
}

func checkPositive[T ~int64 | ~float32 | ~float64](what string, v T) error {
	if v > 0 {
		return nil
	}
	return fmt.Errorf("its %s is %v; it must be above 0", what, v)
}

// fieldAt returns the type and offset of the field at a path. A path must name each embedded struct that it goes through.
func fieldAt(t reflect.Type, path string) (_ reflect.Type, offset uintptr, err error) {
	for name := range strings.FieldsFuncSeq(path, func(r rune) bool { return r == '.' }) {
		var f reflect.StructField
		if t.Kind() == reflect.Struct {
			f, _ = t.FieldByName(name)
		}
		if len(f.Index) != 1 {
			return nil, 0, fmt.Errorf("there is no field %s; check the spelling", path)
		}
		t = f.Type
		offset += f.Offset
	}
	return t, offset, nil
}
