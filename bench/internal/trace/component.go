package trace

import (
	"fmt"
	"strings"
	"unsafe"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/bench/internal/csvtrace"
	"github.com/oyako-net/oyako/ecs"
)

// four, nested, makes a struct of many numbers that each have a path, and so a tag, of their own.
type four[T any] struct{ A, B, C, D T }

// intComponent is a component of int32 fields, whose number is known only at run time.
type intComponent struct {
	donburi.IComponentType
	fields int
}

// declareInts adds the smallest component that has room for the fields. Its spare numbers are not replicated.
func declareInts(game *ecs.Game, name string, fields []csvtrace.Field) intComponent {
	switch n := len(fields); {
	case n <= 16:
		return intComponent{ecs.Component[four[four[int32]]](game, options(name, fields, 2)...), n}
	case n <= 64:
		return intComponent{ecs.Component[four[four[four[int32]]]](game, options(name, fields, 3)...), n}
	default:
		return intComponent{ecs.Component[four[four[four[four[int32]]]]](game, options(name, fields, 4)...), n}
	}
}

// options tags each of the 4^depth numbers of a nested [four].
func options(name string, fields []csvtrace.Field, depth int) []ecs.Option {
	opts := []ecs.Option{ecs.Name(name), ecs.Latest}
	for i := range 1 << (2 * depth) {
		switch at := path(i, depth); {
		case i >= len(fields):
			opts = append(opts, ecs.Field(at, "-"))
		case fields[i].AngleBits > 0:
			opts = append(opts, ecs.Field(at, fmt.Sprintf("angle,bits=%d", fields[i].AngleBits)))
		case fields[i].Enum:
			opts = append(opts, ecs.Field(at, "enum"))
		}
	}
	return opts
}

// path names number i, such as "A.C".
func path(i, depth int) string {
	names := make([]string, depth)
	for level := range names {
		names[depth-1-level] = string("ABCD"[i>>(2*level)&3])
	}
	return strings.Join(names, ".")
}

// values returns the entity's fields in place, to read or write.
func (c intComponent) values(e *donburi.Entry) []int32 {
	return unsafe.Slice((*int32)(e.Component(c.IComponentType)), c.fields)
}
