package pack

import (
	"math"
	"reflect"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/vmihailenco/msgpack/v5"
)

type crate struct {
	Label  string `msgpack:"label"`
	Weight uint16
	Corner [2]float32
	Seal   [2]byte
	Since  time.Time
	Stock  map[int8][]byte
	Inside []crate
	Lid    *bool
	Note   any
}

func namedCrate(t testing.TB) *Type {
	typ, err := Compile(reflect.TypeFor[crate](), nil)
	require.NoError(t, err)
	typ.Named = true
	return typ
}

func TestNamedErrorsSayWhere(t *testing.T) {
	type m = map[string]any
	for want, value := range map[string]any{
		"Inside.Weight: 70000 does not fit the type uint16": m{"Inside": []m{{}, {"Weight": 70000}}},
		"Corner: its length must be 2":                      m{"Corner": []int{1}},
		"Corner: 1e+300 does not fit the type float32":      m{"Corner": []float64{0, 1e300}},
		"Seal: it must be bytes, not a string":              m{"Seal": "ab"},
		"Stock: 200 does not fit the type int8":             m{"Stock": m{"200": nil}},
		"Lid: it must be a bool, not a map":                 m{"Lid": m{}},
		"Label: there is no such field":                     m{"Label": ""},
		"its keys must be strings":                          map[int]int{1: 1},
	} {
		data, err := msgpack.Marshal(value)
		require.NoError(t, err)
		assert.EqualError(t, new(Packer).Unmarshal(namedCrate(t), data, reflect.ValueOf(new(crate)), nil), want)
	}
}

func TestKeysMayComeAsTheTextThatJavaScriptMakesOfThem(t *testing.T) {
	type keyed struct {
		Signed   map[int64]bool
		Unsigned map[uint64]bool
		Floats   map[float32]bool
		Bools    map[bool]bool
	}
	typ, err := Compile(reflect.TypeFor[keyed](), nil)
	require.NoError(t, err)
	typ.Named = true
	type keys = map[string]bool
	decode := func(fields map[string]keys) (got keyed, err error) {
		data, err := msgpack.Marshal(fields)
		require.NoError(t, err)
		err = new(Packer).Unmarshal(typ, data, reflect.ValueOf(&got), nil)
		return got, err
	}

	got, err := decode(map[string]keys{
		"Signed":   {"-9223372036854775808": true, "9223372036854775807": true},
		"Unsigned": {"18446744073709551615": true},
		"Floats":   {"-0.5": true, "1e+21": true},
		"Bools":    {"true": true, "false": false},
	})
	require.NoError(t, err)
	assert.Equal(t, keyed{
		Signed:   map[int64]bool{math.MinInt64: true, math.MaxInt64: true},
		Unsigned: map[uint64]bool{math.MaxUint64: true},
		Floats:   map[float32]bool{-0.5: true, 1e21: true},
		Bools:    map[bool]bool{true: true, false: false},
	}, got)

	for _, bad := range []struct{ field, key, want string }{
		{"Signed", "9223372036854775808", "9223372036854775808 does not fit the type int64"},
		{"Signed", "1.5", `the key "1.5" must be a whole number`},
		{"Unsigned", "-1", "-1 does not fit the type uint64"},
		{"Floats", "half", `the key "half" must be a number`},
		{"Floats", "NaN", errNotFinite.Error()},
		{"Bools", "1", `the key "1" must be true or false`},
	} {
		_, err := decode(map[string]keys{bad.field: {bad.key: true}})
		assert.EqualError(t, err, bad.field+": "+bad.want)
	}
}

func TestAnOutlineDescribesARecursiveType(t *testing.T) {
	assert.Equal(t, []*Outline{
		{Name: "label", Type: "string"},
		{Name: "Weight", Type: "uint16"},
		{Name: "Corner", Type: "array", Length: 2, Of: &Outline{Type: "float32"}},
		{Name: "Seal", Type: "bytes", Length: 2},
		{Name: "Since", Type: "time"},
		{Name: "Stock", Type: "map", Key: &Outline{Type: "int8"}, Of: &Outline{Type: "bytes"}},
		{Name: "Inside", Type: "array", Of: &Outline{Type: "recursive", Up: 2}},
		{Name: "Lid", Type: "optional", Of: &Outline{Type: "bool"}},
		{Name: "Note", Type: "any"},
	}, namedCrate(t).Outline().Fields)
}

// FuzzNamed checks that whatever decodes also encodes, to bytes that decode too.
func FuzzNamed(f *testing.F) {
	typ := namedCrate(f)
	seed, err := new(Packer).Marshal(typ, reflect.ValueOf(&crate{Label: "tea", Stock: map[int8][]byte{-1: {1}}, Inside: []crate{{Lid: new(true)}}, Note: 1.5}), nil)
	require.NoError(f, err)
	require.NoError(f, new(Packer).Unmarshal(typ, seed, reflect.ValueOf(new(crate)), nil))
	f.Add(seed)
	f.Fuzz(func(t *testing.T, data []byte) {
		var p, q Packer
		value := reflect.ValueOf(new(crate))
		if p.Unmarshal(typ, data, value, nil) != nil {
			return
		}
		again, err := p.Marshal(typ, value, nil)
		if err != nil {
			require.ErrorIs(t, err, errTooDeep, "fields that were left out add a level")
			return
		}
		require.NoError(t, q.Unmarshal(typ, again, reflect.ValueOf(new(crate)), nil))
	})
}
