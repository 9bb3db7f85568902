package systems

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/internal/codec/schema"
	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// option is an ecs.Option that does nothing but carry a plan.Tune.
type option struct {
	ecs.Option
	plan.Private[plan.Option]
}

func newOption(name string, tune plan.Option) ecs.Option {
	return option{ecs.Flag(0), plan.Wrap[plan.Option](func(game *plan.Plan, p *plan.ComponentSpec) error {
		if err := tune(game, p); err != nil {
			return fmt.Errorf("systems.%s: %w", name, err)
		}
		return nil
	})}
}

var errNilFunction = errors.New("its function is nil")

// takes checks a game's function, which takes a T, against the type that it will be given.
func takes[T any](function any, t reflect.Type) error {
	if reflect.ValueOf(function).IsNil() {
		return errNilFunction
	}
	if given := reflect.TypeFor[T](); given != t {
		return fmt.Errorf("its function takes a %s; it must take a %s", given, t)
	}
	return nil
}

func positive[T ~int64 | ~float32 | ~float64](what string, v T) error {
	if v > 0 {
		return nil
	}
	return fmt.Errorf("its %s is %v; it must be above 0", what, v)
}

// travels reports whether a field that travels lies at a path, inside it, or around it.
func travels(p *plan.ComponentSpec, path string) bool {
	within := func(inner, outer string) bool {
		rest, ok := strings.CutPrefix(inner, outer)
		return ok && (rest == "" || rest[0] == '.' || rest[0] == '[')
	}
	name := strings.TrimSuffix(p.Name+"."+path, ".")
	return slices.ContainsFunc(p.Lossless.Fields(), func(f schema.Field) bool { return within(f.Name, name) || within(name, f.Name) })
}

// locate returns the type and offset of the field at a path.
func locate(t reflect.Type, path string) (_ reflect.Type, offset uintptr, err error) {
	for name := range strings.FieldsFuncSeq(path, func(r rune) bool { return r == '.' }) {
		found := false
		for i := 0; t.Kind() == reflect.Struct && i < t.NumField() && !found; i++ {
			if f := t.Field(i); f.Name == name {
				t, offset, found = f.Type, offset+f.Offset, true
			}
		}
		if !found {
			return nil, 0, fmt.Errorf("there is no field %s; check the spelling", path)
		}
	}
	return t, offset, nil
}
