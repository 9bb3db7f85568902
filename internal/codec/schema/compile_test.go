package schema

import (
	"reflect"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestMistakesNameTheFieldAndTheFix(t *testing.T) {
	for _, c := range []struct {
		value     any
		tag, want string
	}{
		{0.0, "stpe=1", `"stpe" is not understood; use`},
		{0.0, "fast", `"fast" is not understood; use`},
		{0.0, "step", "needs a value, as in step=8"},
		{0.0, "step=x", "write it like 10"},
		{0.0, "step=1/0", "write it like 10"},
		{0.0, "min=NaN", "write it like 10"},
		{0.0, "step=0", "must be above 0"},
		{0.0, "step=1,step=2", "given twice; keep one"},
		{0.0, "bits=33", "from 1 to 32"},
		{0.0, "bits=8", "add min and max"},
		{0.0, "min=2,max=1", "swap them"},
		{0.0, "step=1,bits=8", "keep one"},
		{0.0, "min=0,max=1e10,step=1", "use a larger step"},
		{0.0, "min=-1e308,max=1.7e308,bits=8", "use a larger step"},
		{float32(0), "max=1e39", "narrow it"},
		{0.0, "angle,min=0", "takes only bits"},
		{0.0, "enum", "use an integer type"},
		{0.0, "quat", "four floats"},
		{0.0, "maxlen=4", "give min and max"},
		{0.0, "owner,others", "drop both"},
		{0.0, "pressed,summed", "keep one"},
		{[4]float32{}, "quat,bits=1", "bits from 2 on"},
		{0, "step=2", "it has no step"},
		{0, "angle", "angle with bits"},
		{0, "angle=360,bits=9", "wraps at 2^bits, not at 360; use a float"},
		{0, "min=0.2,max=0.8", "no whole number; widen it"},
		{int8(0), "bits=9", "more than a int8 holds"},
		{uint8(0), "min=-1", "narrow it"},
		{[2]uint8{}, "max=256", "narrow it"},
		{true, "bits=1", "keep only owner, others or pressed"},
		{"", "max=4", "keep only maxlen"},
		{"", "maxlen=1e9", "from 1 to 16777216"},
		{time.Time{}, "step=1", "keep only maxlen"},
		{new(0), "", `skip the field with the tag net:"-"`},
		{1i, "", `skip the field with the tag net:"-"`},
		{[]func(){}, "", `skip that field with the tag net:"-"`},
		{struct{ n int }{n: 1}, "", "export some"},
	} {
		typ := reflect.StructOf([]reflect.StructField{{Name: "Field", Type: reflect.TypeOf(c.value), Tag: reflect.StructTag(`net:"` + c.tag + `"`)}})
		_, err := Compile(typ, Options{Name: "Body"})
		require.ErrorIs(t, err, ErrSchema, c.tag)
		assert.ErrorContains(t, err, "Body.Field")
		assert.ErrorContains(t, err, c.want)
	}
}

func TestEveryMistakeIsReported(t *testing.T) {
	type body struct {
		A [100]float32 `net:"bits=8"`
		B chan int
	}
	_, err := Compile(reflect.TypeFor[body](), Options{Tags: map[string]string{"C": "-"}})
	assert.EqualError(t, err, `body.A[0] cannot be encoded: bits needs a range; add min and max, or use step
body.B cannot be encoded: a chan int cannot travel; skip the field with the tag net:"-", or tag plain data net:"msgpack"
body.C cannot be encoded: there is no such field to give a tag to; check the spelling`)
}

func TestTooManyNumbers(t *testing.T) {
	_, err := Compile(reflect.TypeFor[struct{ A, B [200][200]int16 }](), Options{})
	assert.ErrorContains(t, err, "more than 65536 numbers; use a []byte")
}
