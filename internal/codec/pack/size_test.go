package pack

import (
	"math/bits"
	"reflect"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestSizesAreThoseOfA64BitMachine(t *testing.T) {
	type padded struct {
		Flag  bool
		Count int64
		Small int16
	}
	type endsEmpty struct {
		Count int32
		_     struct{}
	}
	type references struct {
		Text    string
		List    []byte
		Any     any
		Map     map[int]int
		Pointer *int
	}
	for typ, want := range map[reflect.Type]int64{
		reflect.TypeFor[struct{}]():     0,
		reflect.TypeFor[[3]int16]():     6,
		reflect.TypeFor[[3]uint]():      24,
		reflect.TypeFor[[2]complex64](): 16,
		reflect.TypeFor[[2]padded]():    48,
		reflect.TypeFor[endsEmpty]():    8,
		reflect.TypeFor[references]():   72,
	} {
		assert.Equal(t, want, SizeOf(typ), typ)
		if bits.UintSize == 64 {
			assert.EqualValues(t, typ.Size(), SizeOf(typ), typ)
		}
	}
}
