package delta

import (
	"slices"
	"unsafe"
)

// Lane describes one 32-bit column of a row.
type Lane struct {
	// Bits is how many bits the lane's values span, from 1 to 32.
	Bits uint8
	// Wraps says that the lane holds a signed number of Bits bits on a circle.
	Wraps bool
	// Enum says that the lane's values are labels, not magnitudes.
	Enum bool
}

// Row is a value, or several side by side, as integers and byte strings.
type Row struct {
	Lanes []uint32
	Blobs []string
}

// Equal reports whether two rows of one format hold the same.
func (r Row) Equal(other Row) bool {
	return slices.Equal(r.Lanes, other.Lanes) && slices.Equal(r.Blobs, other.Blobs)
}

// Set copies src into r.
func (r Row) Set(src Row) {
	copy(r.Lanes, src.Lanes)
	copy(r.Blobs, src.Blobs)
}

// VectorLanes is the size of a [Group].
const VectorLanes = 8

// Vector is eight lanes. A pointer to one also stands for a padded row: as many groups as its format has, ending in zeros.
type Vector [VectorLanes]uint32

// VectorAt returns the padded row that starts a slice of lanes.
func VectorAt(lanes []uint32) *Vector { return (*Vector)(lanes) }

// Next returns the group that lies n further on.
func (g *Vector) Next(n int) *Vector {
	return (*Vector)(unsafe.Add(unsafe.Pointer(g), n*int(unsafe.Sizeof(*g))))
}

// Lanes returns the first n lanes of a padded row.
func (g *Vector) Lanes(n int) []uint32 { return unsafe.Slice(&g[0], n) }

// Differs compares two single groups.
func (g *Vector) Differs(o *Vector) bool {
	a, b := (*[4]uint64)(unsafe.Pointer(g)), (*[4]uint64)(unsafe.Pointer(o))
	return (a[0]^b[0])|(a[1]^b[1])|(a[2]^b[2])|(a[3]^b[3]) != 0
}

// Equal reports whether two padded rows of so many groups hold the same.
func (g *Vector) Equal(o *Vector, groups int) bool {
	for i := range groups {
		if g.Next(i).Differs(o.Next(i)) {
			return false
		}
	}
	return true
}

// Set copies a padded row of so many groups.
func (g *Vector) Set(o *Vector, groups int) {
	row := *o // by way of a copy, which cannot overlap
	*g = row
	for i := 1; i < groups; i++ {
		row = *o.Next(i)
		*g.Next(i) = row
	}
}
