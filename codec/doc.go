// Package codec turns Go values into bits and back, guided by struct tags. It
// knows nothing of entities or networks.
//
//	type Body struct {
//		X, Y    float32 `net:"min=-512,max=512,step=1/64"`
//		Heading float32 `net:"angle,bits=10"`
//		Health  int     `net:"min=0,max=100"`
//		Sprite  *Image  `net:"-"`
//	}
//
// An [Encoder] sends a slice of such values again and again, each time as the
// difference from what its [Decoder] has acknowledged.
//
//   - Send: [NewEncoder], [Encoder.Encode]
//   - Receive: [NewDecoder], [Decoder.Decode]
//   - Acknowledge a frame, so that later ones shrink: [Receipt], [Encoder.Ack]
//   - Find values that did not fit their tags: [Encoder.Faults], [Decoder.Faults]
//
// # Tags
//
//	"-"             the field does not travel, like an unexported one
//	min=A,max=B     a number's range; values beyond it are clamped
//	step=S          a float's precision, such as 0.01 or 1/64
//	bits=N          the precision of a ranged float, an angle or a quaternion; an integer's width
//	angle           radians on a circle, decoded into [-π, π); angle=360 for degrees
//	quat            a unit quaternion: a struct or array of four floats
//	enum            an integer that is a label; enum=N limits it to [0, N)
//	maxlen=N        the most bytes in a string, []byte, map, slice or own encoding
//	msgpack         send the field as MessagePack, as maps and slices always are
//	owner, others   only the entity's owner gets the field, or everyone else
//	pressed, summed in an input: counts once, or adds up between ticks
//
// A tag on a struct or array applies to the numbers inside that have none of
// their own. An untagged number travels without loss. A type that implements
// [encoding.BinaryUnmarshaler], and [encoding.BinaryMarshaler] or
// [encoding.BinaryAppender], is sent in its own encoding.
//
// # Values that do not fit
//
// A number beyond its range, an infinity included, becomes the nearest end of
// it. NaN becomes the value in range that is nearest to zero, and a quaternion
// without a direction becomes (0, 0, 0, 1). An untagged float carries NaN and
// infinities as they are. A string or []byte beyond maxlen is cut; any other
// field that is too long, or fails to encode, keeps the value last sent. Each
// case is counted as a [Fault] under the field's name, except a quaternion of
// zeros, which is merely unset.
package codec
