package delta

import "unsafe"

// VectorLanes is the number of lanes in a [Vector].
const VectorLanes = 8

// Vector is eight lanes, which fill one AVX2 register. A *Vector also serves as a padded row: it points to the first
// of [Format.Vectors] consecutive vectors, whose spare lanes are zero. No method checks that they are there.
type Vector [VectorLanes]uint32

// VectorAt returns the padded row that starts a slice of lanes.
func VectorAt(lanes []uint32) *Vector { return (*Vector)(lanes) }

// Next returns the vector that lies n vectors further on in memory.
func (v *Vector) Next(n int) *Vector {
	return (*Vector)(unsafe.Add(unsafe.Pointer(v), n*int(unsafe.Sizeof(*v))))
}

// Lanes returns the first n lanes of a padded row.
func (v *Vector) Lanes(n int) []uint32 { return unsafe.Slice(&v[0], n) }

// Differs reports whether two single vectors differ.
func (v *Vector) Differs(o *Vector) bool {
	a, b := (*[4]uint64)(unsafe.Pointer(v)), (*[4]uint64)(unsafe.Pointer(o))
	return (a[0]^b[0])|(a[1]^b[1])|(a[2]^b[2])|(a[3]^b[3]) != 0
}

// Equal reports whether two padded rows of the given length are equal.
func (v *Vector) Equal(o *Vector, vectors int) bool {
	for i := range vectors {
		if v.Next(i).Differs(o.Next(i)) {
			return false
		}
	}
	return true
}

// Set copies a padded row of the given length into v.
func (v *Vector) Set(src *Vector, vectors int) {
	tmp := *src // a local cannot overlap v, so the compiler needs no memmove
	*v = tmp
	for i := 1; i < vectors; i++ {
		tmp = *src.Next(i)
		*v.Next(i) = tmp
	}
}

// DiffersIn reports whether two padded rows differ in any bit that a third one has set.
func (v *Vector) DiffersIn(o *Vector, mask []Vector) bool {
	for i := range mask {
		a, b, m := (*[4]uint64)(unsafe.Pointer(v.Next(i))), (*[4]uint64)(unsafe.Pointer(o.Next(i))), (*[4]uint64)(unsafe.Pointer(&mask[i]))
		if (a[0]^b[0])&m[0]|(a[1]^b[1])&m[1]|(a[2]^b[2])&m[2]|(a[3]^b[3])&m[3] != 0 {
			return true
		}
	}
	return false
}
