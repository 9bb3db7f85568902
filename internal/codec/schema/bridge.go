package schema

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/oyako-net/oyako/internal/codec/delta"
	"github.com/oyako-net/oyako/internal/codec/pack"
)

// This file lets a schema read the rows of its counterpart in a later build, which has more fields.

// Column describes one field of a row to an earlier build.
type Column struct {
	Name, Encoding string
	Lanes          []delta.Lane // none for a blob
	IsFloat        bool
	BlobLimit      int
	Parts          []pack.Part // of a blob in MessagePack
}

// Columns describes the schema's rows.
func (s *Schema) Columns() (columns []Column) {
	lanes := s.lanes
	for i, f := range s.fields {
		count := s.extents[i].Lanes
		c := Column{Name: f.Name, Encoding: f.Encoding, Lanes: lanes[:count], IsFloat: f.Class != Discrete}
		lanes = lanes[count:]
		if f.Blob != nil {
			c.BlobLimit = f.Blob.limit
		}
		if f.Blob != nil && f.Blob.packed != nil {
			c.Parts = f.Blob.packed.Parts()
		}
		columns = append(columns, c)
	}
	return columns
}

// Bridge returns a schema that applies rows of some columns, which may be hostile, to the same type. It skips the
// columns that the type lacks, and captures nothing for them. It fails if a field of the type is missing or travels otherwise.
func (s *Schema) Bridge(columns []Column) (*Schema, error) {
	own := map[string]ownField{}
	numbers, lanes := s.numbers, s.lanes
	for i, f := range s.fields {
		entry := ownField{Field: f, extent: s.extents[i], lanes: lanes[:s.extents[i].Lanes]}
		first := len(s.lanes) - len(lanes)
		for ; len(numbers) > 0 && numbers[0].lane < first+len(entry.lanes); numbers = numbers[1:] {
			n := numbers[0]
			n.lane -= first
			entry.numbers = append(entry.numbers, n)
		}
		own[f.Name], lanes = entry, lanes[len(entry.lanes):]
	}
	bridged := &Schema{isBridged: !slices.EqualFunc(s.fields, columns, func(f Field, c Column) bool { return f.Encoding == c.Encoding })}
	var errs []error
	for _, c := range columns {
		f, known := own[c.Name]
		delete(own, c.Name)
		if !c.isWellFormed() || len(bridged.lanes) > maxLanes {
			return nil, fmt.Errorf("field %.100s is malformed", c.Name)
		}
		if !known {
			bridged.addSkipped(c)
		} else if err := bridged.addOwn(f, c); err != nil {
			errs = append(errs, fmt.Errorf("field %s has changed: %w", f.Name, err))
		}
	}
	for _, f := range s.fields {
		if _, missing := own[f.Name]; missing {
			errs = append(errs, fmt.Errorf("field %s is missing on the server", f.Name))
		}
	}
	bridged.finish()
	return bridged, errors.Join(errs...)
}

// IsBridged reports whether the schema is from Bridge, and its rows hold more than its type does.
func (s *Schema) IsBridged() bool { return s.isBridged }

// ownField is all that a schema has for one field.
type ownField struct {
	Field
	extent  Extent
	lanes   []delta.Lane
	numbers []number // with lanes counted from its first
}

func (c *Column) isWellFormed() bool {
	return c.BlobLimit >= 0 && c.BlobLimit <= maxBlobLimit && !slices.ContainsFunc(c.Lanes, func(l delta.Lane) bool { return l.Bits < 1 || l.Bits > 32 })
}

func (s *Schema) addColumn(f Field, extent Extent, c Column) {
	s.fields, s.extents = append(s.fields, f), append(s.extents, extent)
	for _, lane := range c.Lanes {
		s.lanes, s.floatLanes = append(s.lanes, lane), append(s.floatLanes, c.IsFloat)
	}
	if f.Blob != nil {
		s.blobs, s.blobLimits = append(s.blobs, f.Blob), append(s.blobLimits, c.BlobLimit)
	}
}

// addSkipped adds a field that takes no room in a value.
func (s *Schema) addSkipped(c Column) {
	f := Field{Name: c.Name, Encoding: c.Encoding, Type: reflect.TypeFor[struct{}]()}
	if len(c.Lanes) == 0 {
		f.Blob = &Blob{name: c.Name, format: byteArrayBlob, typ: f.Type} // an array of no bytes
	}
	s.addColumn(f, Extent{Lanes: len(c.Lanes)}, c)
}

func (s *Schema) addOwn(f ownField, c Column) (err error) {
	switch isPacked := f.Blob != nil && f.Blob.packed != nil; {
	case isPacked && c.Encoding != f.Encoding && strings.HasPrefix(c.Encoding, string(msgpackBlob)) && len(c.Lanes) == 0:
		f.Blob = new(*f.Blob)
		f.Blob.packed, err = f.Blob.packed.Bridge(c.Parts)
	case c.Encoding != f.Encoding || !slices.Equal(c.Lanes, f.lanes):
		return fmt.Errorf("it is %.200q on the server and %q on the client", c.Encoding, f.Encoding)
	}
	for _, n := range f.numbers {
		n.lane += len(s.lanes)
		s.numbers = append(s.numbers, n)
	}
	s.addColumn(f.Field, f.extent, c)
	return err
}
