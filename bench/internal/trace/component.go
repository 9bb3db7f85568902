package trace

import (
	"fmt"
	"strings"
	"unsafe"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/bench/internal/recording"
	"github.com/oyako-net/oyako/ecs"
)

// four, nested, makes a struct of many numbers that each have a path, and so a tag, of their own.
type four[T any] struct{ A, B, C, D T }

// component holds a recording's fields, in the file's order.
type component struct {
	donburi.IComponentType
	fields int
}

// declare adds a component with room for the fields. The numbers left over do not travel.
func declare(game *ecs.Game, name string, fields []recording.Field) component {
	switch n := len(fields); {
	case n <= 16:
		return component{ecs.Component[four[four[int32]]](game, options(name, fields, 2)...), n}
	case n <= 64:
		return component{ecs.Component[four[four[four[int32]]]](game, options(name, fields, 3)...), n}
	default:
		return component{ecs.Component[four[four[four[four[int32]]]]](game, options(name, fields, 4)...), n}
	}
}

func options(name string, fields []recording.Field, depth int) []ecs.Option {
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

// values returns the entity's own fields, to read or write.
func (c component) values(e *donburi.Entry) []int32 {
	return unsafe.Slice((*int32)(e.Component(c.IComponentType)), c.fields)
}
