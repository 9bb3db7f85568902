package schema

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/oyako-net/oyako/internal/codec/delta"
	"github.com/oyako-net/oyako/internal/codec/pack"
)

// maxLanes bounds the lanes of one schema.
const maxLanes = 1 << 16

// ErrSchema matches every mistake in a type's declaration.
var ErrSchema = errors.New("cannot be encoded")

// Options adjust how a type is compiled.
type Options struct {
	// Name starts every field's name. It defaults to the type's.
	Name string
	// Tags replace struct tags. A key is a path such as "Pos" or "Pos.X", without
	// array indices; the empty path is the whole value.
	Tags map[string]string
	// Reference is a type, of kind uint64, whose values [Env] translates on their way.
	Reference reflect.Type
	// Audience leaves out the fields that are for the other audience.
	Audience Audience
	// Exact ignores precision and ranges, so that numbers travel without loss.
	Exact bool
	// Untrusted is for values that a client writes. Ranges hold even when Exact,
	// NaN and infinities pass only inside a type's own encoding, and
	// maxlen defaults to 16 KiB instead of 1 MiB.
	Untrusted bool
}

// Compile builds the schema of a type. The error names every field that has a mistake, and matches [ErrSchema].
func Compile(t reflect.Type, opts Options) (*Schema, error) {
	c := compiler{Options: opts, schema: new(Schema)}
	c.Name = cmp.Or(c.Name, t.Name(), t.String())
	c.unusedTags = maps.Clone(c.Tags)
	c.compileField(location{typ: t, name: c.Name}, "", tag{})
	for _, path := range slices.Sorted(maps.Keys(c.unusedTags)) {
		c.fail(c.Name+"."+path, errors.New("there is no such field to give a tag to; check the spelling"))
	}
	if len(c.schema.lanes) > maxLanes {
		c.fail(c.Name, fmt.Errorf("it holds more than %d numbers; use a []byte or several components", maxLanes))
	}
	s := c.schema
	for i := range s.fields {
		if f := &s.fields[i]; f.HasReferences {
			f.packed, _ = pack.Compile(f.Type, c.Reference) // the type has been checked above
		}
	}
	s.finish()
	return s, errors.Join(c.errs...)
}

// finish sets what follows from the schema's fields.
func (s *Schema) finish() {
	for i := range s.fields {
		if s.fields[i].HasReferences {
			s.referenceFields = append(s.referenceFields, &s.fields[i])
		}
	}
	s.markedFormat = sync.OnceValue(func() *delta.Format {
		return delta.NewFormat(0, append(slices.Clone(s.lanes), delta.Lane{Bits: 8}), s.blobLimits)
	})
}

// compiler is the state of one call of Compile.
type compiler struct {
	Options
	schema     *Schema
	unusedTags map[string]string // the Tags that have matched no field yet
	errs       []error
}

// location is a field or an array element inside the type that is being compiled.
type location struct {
	typ    reflect.Type
	offset uintptr
	name   string // with array indices
	path   string // without: a key of Options.Tags
}

func (c *compiler) fail(name string, err error) {
	c.errs = append(c.errs, fmt.Errorf("%s %w: %w", name, ErrSchema, err))
}

// compileField compiles a field, given its own tag and that of the struct around it.
func (c *compiler) compileField(at location, text string, outer tag) {
	if override, ok := c.Tags[at.path]; ok {
		text = override
		delete(c.unusedTags, at.path)
	}
	own, err := parseTag(text)
	if err == nil && !own.skip {
		err = c.compileType(at, own, own.inherit(outer))
	}
	if err != nil {
		c.fail(at.name, err)
	}
}

// compileType adds the fields at a location. own is the tag written on it, which must suit its type.
// t is that tag with what it inherits, of which the parts that do not suit are ignored.
func (c *compiler) compileType(at location, own, t tag) error {
	kind := at.typ.Kind()
	if format, ok := blobFormatOf(at.typ, t); ok {
		if own.precision != (precision{}) || own.summed {
			return fmt.Errorf("a %s is not a number; keep only maxlen, owner, others or pressed in its tag", at.typ)
		}
		return c.addBlob(at, format, t)
	}
	switch {
	case own.quat && !holdsQuaternions(at.typ):
		return errors.New("quat needs a struct or array of four floats of one type")
	case t.quat && isQuaternion(at.typ):
		c.addQuaternion(at, t)
	case kind == reflect.Struct:
		return c.addStruct(at, t)
	case kind == reflect.Array:
		c.addArray(at, own, t)
	case own.maxLen > 0:
		return fmt.Errorf("maxlen does not apply to a %s; give min and max", at.typ)
	case at.typ == c.Reference, kind == reflect.Bool:
		if own.precision != (precision{}) || own.summed {
			return fmt.Errorf("a %s is not a number; keep only owner, others or pressed in its tag", at.typ)
		}
		t.summed = false
		if kind == reflect.Bool {
			c.addBool(at, t)
		} else {
			c.addReference(at, t)
		}
	case kind == reflect.Float32, kind == reflect.Float64:
		if own.enum {
			return errors.New("a float cannot be an enum; use an integer type")
		}
		return c.addFloat(at, t)
	case kind >= reflect.Int && kind <= reflect.Uint64:
		if own.precision == (precision{}) && (t.step > 0 || t.turn > 0 || t.quat) {
			t.precision = precision{} // inherited, and meant for the floats beside it
		}
		return c.addInteger(at, t)
	default:
		return fmt.Errorf(`a %s cannot travel; skip the field with the tag net:"-", or tag plain data net:"msgpack"`, at.typ)
	}
	return nil
}

func (c *compiler) addStruct(at location, t tag) error {
	exported := false
	for f := range at.typ.Fields() {
		if !f.IsExported() && (!f.Anonymous || f.Type.Kind() != reflect.Struct) {
			continue
		}
		exported = true
		path := strings.TrimPrefix(at.path+"."+f.Name, ".")
		c.compileField(location{f.Type, at.offset + f.Offset, at.name + "." + f.Name, path}, f.Tag.Get("net"), t)
	}
	if !exported && at.typ.Size() > 0 {
		return errors.New(`it has no exported fields; export some, give it MarshalBinary and UnmarshalBinary, or skip it with net:"-"`)
	}
	return nil
}

func (c *compiler) addArray(at location, own, t tag) {
	element, errsBefore := at.typ.Elem(), len(c.errs)
	for i := 0; i < at.typ.Len() && len(c.errs) == errsBefore && len(c.schema.lanes) <= maxLanes; i++ {
		name := fmt.Sprintf("%s[%d]", at.name, i)
		if err := c.compileType(location{element, at.offset + uintptr(i)*element.Size(), name, at.path}, own, t); err != nil {
			c.fail(name, err)
		}
	}
}

// addField adds a field, to which the caller then gives a number or a blob. It returns nil if the field is not for this audience.
func (c *compiler) addField(at location, t tag, encoding string) *Field {
	if c.Audience != Everyone && t.audience != Everyone && t.audience != c.Audience {
		return nil
	}
	encoding += [...]string{Owner: " owner", Others: " others"}[t.audience]
	if t.pressed {
		encoding += " pressed"
	}
	if t.summed {
		encoding += " summed"
	}
	c.schema.fields = append(c.schema.fields, Field{
		Name: at.name, Encoding: encoding, Audience: t.audience, Pressed: t.pressed, Summed: t.summed,
		Type: at.typ, Offset: at.offset,
	})
	c.schema.extents = append(c.schema.extents, Extent{Min: math.Inf(-1), Max: math.Inf(1)})
	return &c.schema.fields[len(c.schema.fields)-1]
}
