package codec

// Fault counts the values of one field that could not travel as they were. A
// value is counted each time that it is read, so a lasting one keeps counting.
type Fault struct {
	// Field is the field's full name.
	Field string
	// Clamped counts numbers beyond their range, and strings and bytes that were cut.
	Clamped uint64
	// NotFinite counts NaN and infinities.
	NotFinite uint64
	// Refused counts maps, slices and other encoded values that were too long or failed to encode or decode.
	Refused uint64
}
