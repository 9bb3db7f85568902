package pack

import (
	"bytes"
	"math"
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type flatInner struct {
	On     bool
	Local  *int `net:"-"`
	Floats [2]float32
}

type flatElement struct {
	flatInner
	I   int
	I8  int8
	I16 int16
	I32 int32
	I64 int64
	U   uint
	U8  uint8
	U16 uint16
	U32 uint32
	U64 uint64
	F   float64
	Nil struct{}
}

func randomFlatElement(random *rand.Rand) flatElement {
	// It lies beside a power of two, where the encodings change.
	number := func() int64 { return int64(1-2*random.IntN(2))<<random.IntN(64) + random.Int64N(3) - 1 }
	return flatElement{
		flatInner: flatInner{On: random.IntN(2) == 0, Floats: [2]float32{random.Float32(), float32(math.Inf(-1))}},
		I:         int(number()), I8: int8(number()), I16: int16(number()), I32: int32(number()), I64: number(),
		U: uint(number()), U8: uint8(number()), U16: uint16(number()), U32: uint32(number()), U64: uint64(number()),
		F: random.NormFloat64(),
	}
}

func TestFlatElementsGiveTheBytesThatReflectionGives(t *testing.T) {
	flat, plain := typeOf[[]flatElement](t), typeOf[[]flatElement](t)
	require.NotNil(t, flat.root.flatElem)
	plain.root.flatElem = nil
	random := rand.New(rand.NewPCG(1, 2))
	var p Packer
	for range 300 {
		elements := make([]flatElement, random.IntN(40))
		for i := range elements {
			elements[i] = randomFlatElement(random)
		}
		want, err := p.Marshal(plain, reflect.ValueOf(&elements), nil)
		require.NoError(t, err)
		want = bytes.Clone(want)
		got, err := p.Marshal(flat, reflect.ValueOf(&elements), nil)
		require.NoError(t, err)
		require.Equal(t, want, got)
	}
}

func TestOnlyBoolsAndNumbersAreFlat(t *testing.T) {
	assert.NotNil(t, typeOf[[100][3]int16](t).root.flatElem)
	assert.Nil(t, typeOf[[]string](t).root.flatElem)
	assert.Nil(t, typeOf[[]panicky](t).root.flatElem)
	assert.Nil(t, typeOf[[][4]byte](t).root.flatElem)
	assert.Nil(t, typeOf[[][16]int](t).root.flatElem)
	assert.Nil(t, typeOf[[]struct{ P *int }](t).root.flatElem)
}

func TestFlatElementsCountTowardsTheDepth(t *testing.T) {
	typ := reflect.TypeFor[int]()
	for depth := 1; depth <= maxDepth+1; depth++ {
		typ = reflect.ArrayOf(1, typ)
		compiled, err := Compile(typ, nil)
		require.NoError(t, err)
		_, err = new(Packer).Marshal(compiled, reflect.New(typ), nil)
		assert.Equal(t, depth > maxDepth, err != nil, "depth %d", depth)
	}
}
