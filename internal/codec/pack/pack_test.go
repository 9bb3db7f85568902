package pack

import (
	"bytes"
	"errors"
	"math"
	"net/netip"
	"reflect"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/vmihailenco/msgpack/v5"
)

type ref uint64

// Local references 1 to 9 are 101 to 109 on the wire. The receiver knows those up to 105, as 11 to 15.
func toWire(local uint64) uint32 {
	if local == 0 || local > 9 {
		return 0
	}
	return uint32(local) + 100
}

func fromWire(wire uint32) uint64 {
	if wire <= 100 || wire > 105 {
		return 0
	}
	return uint64(wire) - 90
}

func typeOf[T any](t testing.TB) *Type {
	typ, err := Compile(reflect.TypeFor[T](), reflect.TypeFor[ref]())
	require.NoError(t, err)
	return typ
}

func marshal[T any](t testing.TB, v T) ([]byte, error) {
	return new(Packer).Marshal(typeOf[T](t), reflect.ValueOf(&v), toWire)
}

func unmarshal[T any](t testing.TB, data []byte) (v T, err error) {
	err = new(Packer).Unmarshal(typeOf[T](t), data, reflect.ValueOf(&v), fromWire)
	return v, err
}

func roundTrip[T any](t *testing.T, v T) T {
	t.Helper()
	data, err := marshal(t, v)
	require.NoError(t, err)
	v, err = unmarshal[T](t, data)
	require.NoError(t, err)
	return v
}

// label can be printed but not parsed.
type label uint8

func (label) MarshalText() ([]byte, error) { return []byte("label"), nil }

// panicky has its own encoding on a pointer receiver, and panics on no input.
type panicky struct{ b byte }

func (o *panicky) MarshalBinary() ([]byte, error)    { return []byte{o.b}, nil }
func (o *panicky) UnmarshalBinary(data []byte) error { o.b = data[0]; return nil }

type embedded struct{ Inner int8 }

type tree struct {
	Next *tree
	Kids []tree
}

type everything struct {
	embedded
	Bool    bool
	Ints    []int64
	Uint    uint64
	Floats  [2]float32
	Double  float64
	Text    string
	Bytes   []byte
	Hash    [4]byte
	Labels  []label
	Map     map[[2]int]map[string]*int
	Own     map[string]panicky
	Address netip.Addr
	Any     any
	Keys    map[any]bool
	Tree    tree
	Ref     ref
}

func sample() everything {
	return everything{
		embedded{-5}, true, []int64{math.MinInt64, -1, 0, 300, math.MaxInt64}, math.MaxUint64, [2]float32{0.1, -2}, math.Pi,
		"héllo", []byte{1, 2}, [4]byte{3, 4, 5, 6}, []label{7}, map[[2]int]map[string]*int{{1, 2}: {"a": new(3), "b": nil}, {3, 4}: {}, {}: nil},
		map[string]panicky{"k": {9}}, netip.MustParseAddr("192.0.2.1"), []any{"x", 1.5}, map[any]bool{"k": true},
		tree{Next: &tree{Kids: []tree{{}, {}}}}, 0,
	}
}

func TestRoundTrip(t *testing.T) {
	assert.Equal(t, sample(), roundTrip(t, sample()))
	assert.Zero(t, roundTrip(t, everything{}))
	assert.True(t, time.Unix(5, 6).Equal(roundTrip(t, []time.Time{time.Unix(5, 6)})[0]))
}

func TestBytesArePlainMessagePack(t *testing.T) {
	data, err := marshal(t, struct {
		N int
		M map[string]bool
	}{300, map[string]bool{"b": true, "a": false}})
	require.NoError(t, err)
	assert.Equal(t, []byte{0x92, 0xcd, 1, 44, 0x82, 0xa1, 'a', 0xc2, 0xa1, 'b', 0xc3}, data)
}

func TestSkippedFieldsDoNotTravel(t *testing.T) {
	type local struct {
		A int
		B func()   `net:"-"`
		C chan int `msgpack:"-"`
		d int
	}
	assert.Equal(t, local{A: 1}, roundTrip(t, local{1, func() {}, make(chan int), 2}))
	assert.Equal(t, "{A int}", typeOf[local](t).String())
}

func TestEqualMapsGiveEqualBytesWithoutAllocating(t *testing.T) {
	v := map[int]map[float64]string{}
	for i := range 40 {
		v[i*77] = map[float64]string{1: "a", 2: "b", float64(i): "c"}
	}
	want, err := marshal(t, v)
	require.NoError(t, err)
	var p Packer
	typ, same := typeOf[map[int]map[float64]string](t), true
	assert.Zero(t, testing.AllocsPerRun(20, func() {
		got, _ := p.Marshal(typ, reflect.ValueOf(&v), nil)
		same = same && bytes.Equal(want, got)
	}))
	assert.True(t, same)
	assert.Equal(t, v, roundTrip(t, v))
}

func TestReferencesAreTranslated(t *testing.T) {
	type team struct {
		Leader  *ref
		Members []ref
		Threat  map[ref][1]ref
	}
	build := func() team {
		return team{new(ref(1)), []ref{2, 0, 7, 50}, map[ref][1]ref{3: {4}, 7: {1}, 50: {1}, 51: {1}}}
	}
	v := build()
	assert.Equal(t, team{new(ref(11)), []ref{12, 0, 0, 0}, map[ref][1]ref{13: {14}}}, roundTrip(t, v))
	assert.Equal(t, build(), v, "the sender's value is untouched")
	assert.True(t, typeOf[team](t).HasReferences())
	assert.False(t, typeOf[tree](t).HasReferences())
}

func TestInspectNamesTheFix(t *testing.T) {
	for want, v := range map[string]any{
		`F: it holds a func(), which MessagePack cannot carry; skip`: []struct{ F func() }{},
		"holds a complex64":      map[complex64]int{},
		"holds a error":          []error{},
		"has no exported fields": []struct{ n int }{{n: 1}},
		"move owner or others": []struct {
			Secret int `net:"min=0, owner"`
		}{},
	} {
		_, err := Compile(reflect.TypeOf(v), nil)
		assert.ErrorContains(t, err, want)
	}
}

func TestCycleIsAnError(t *testing.T) {
	loop := &tree{}
	loop.Next = loop
	_, err := marshal(t, loop)
	assert.ErrorIs(t, err, errTooDeep)

	list, self := make([]any, 1), new(any)
	list[0], *self = list, self
	for _, v := range []any{loop, list, self} {
		_, err = marshal(t, v)
		assert.ErrorIs(t, err, errTooDeep)
	}
}

func TestFiniteRefusesNaNAndInfinities(t *testing.T) {
	typ := typeOf[[]any](t)
	typ.Finite = true
	var p Packer
	for v, want := range map[any]error{
		math.NaN(): errNotFinite, math.Inf(-1): errNotFinite, float32(math.Inf(1)): errNotFinite,
		math.MaxFloat64: nil, float32(-math.MaxFloat32): nil,
	} {
		_, err := p.Marshal(typ, reflect.ValueOf(&[]any{v}), nil)
		require.ErrorIs(t, err, want)
		data, err := marshal(t, []any{v})
		require.NoError(t, err)
		require.ErrorIs(t, p.Unmarshal(typ, data, reflect.ValueOf(new([]any)), nil), want)
	}
}

func assertRefused[T any](t *testing.T, data ...byte) {
	t.Helper()
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err := unmarshal[T](t, data)
	runtime.ReadMemStats(&after)
	assert.Error(t, err)
	assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(1<<20))
}

func TestMalformedInputIsRefusedCheaply(t *testing.T) {
	type large struct{ Cells [8192]int64 }
	thousand := func(header byte, each ...byte) []byte {
		return append([]byte{header, 4, 0}, bytes.Repeat(each, 1024)...)
	}
	assertRefused[[]large](t, thousand(0xdc, 0xc0)...)
	assertRefused[[]*large](t, thousand(0xdc, 0x90)...)
	assertRefused[map[int]large](t, thousand(0xde, 1, 0x90)...)
	assertRefused[[]int](t, 0xdd, 0x7f, 0xff, 0xff, 0xff)
	assertRefused[map[int]int](t, 0xdf, 0xff, 0xff, 0xff, 0xff)
	assertRefused[string](t, 0xdb, 0x7f, 0xff, 0xff, 0xff)
	assertRefused[[]byte](t, 0xc6, 0x7f, 0xff, 0xff, 0xff)
	assertRefused[any](t, append(bytes.Repeat([]byte{0x91}, 100_000), 0)...)
	assertRefused[int](t)
	assertRefused[int](t, 1, 2)
	assertRefused[int](t, 0xc1)
	assertRefused[int8](t, 0xcd, 1, 0)
	assertRefused[uint16](t, 0xff)
	assertRefused[float32](t, 0xcb, 0x7f, 0xe0, 0, 0, 0, 0, 0, 0)
	assertRefused[ref](t, 0xcf, 0, 0, 0, 1, 0, 0, 0, 101)
	assertRefused[[2]int](t, 0x91, 1)
	assertRefused[[2]byte](t, 0xc4, 1, 1)
	assertRefused[embedded](t, 0x92, 1, 2)
	assertRefused[panicky](t, 0xc4, 0)
	assertRefused[map[any]int](t, 0x81, 0x90, 1)
	assertRefused[uint64](t, 0xff)
	assertRefused[int64](t, 0xcf, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff)
	assertRefused[[2]partialDecoder](t, 0x92, 0x91, 0x90, 0x90)
}

// partialDecoder reads the head of an array, and none of its elements.
type partialDecoder struct{}

func (partialDecoder) EncodeMsgpack(e *msgpack.Encoder) error { return e.EncodeArrayLen(0) }

func (*partialDecoder) DecodeMsgpack(d *msgpack.Decoder) error {
	_, err := d.DecodeArrayLen()
	return err
}

func TestNothingHidesFromTheScanInsideAnExtension(t *testing.T) {
	assertRefused[map[int][]byte](t, 0xd7, 1, 0x81, 1, 0xc6, 0x01, 0, 0, 0, 0) // claims 16 MiB
	assertRefused[map[int]float32](t, 0xd7, 1, 0x81, 1, 0xca, 0x7f, 0xc0, 0, 0, 0)
	lenient := typeOf[struct{ A int }](t).Lenient()
	assert.Error(t, new(Packer).Unmarshal(lenient, []byte{0xd6, 1, 0x81, 0xa1, 'A', 1}, reflect.ValueOf(new(struct{ A int })), nil))
}

func TestANumberKeepsItsSign(t *testing.T) {
	data, err := marshal(t, uint64(math.MaxUint64))
	require.NoError(t, err)
	f, err := unmarshal[float64](t, data)
	require.NoError(t, err)
	assert.InEpsilon(t, float64(math.MaxUint64), f, 1e-9)
}

// mismatched would be encoded as text, and decoded as binary.
type mismatched struct{ N int }

func (mismatched) MarshalText() ([]byte, error)    { return []byte("text"), nil }
func (*mismatched) MarshalBinary() ([]byte, error) { return nil, nil }
func (*mismatched) UnmarshalText([]byte) error     { return nil }
func (*mismatched) UnmarshalBinary([]byte) error   { return errors.New("that was text") }

func TestATypeWhoseEncodingsDoNotPairTravelsByItsFields(t *testing.T) {
	assert.Equal(t, mismatched{7}, roundTrip(t, mismatched{7}))
}

func TestAnAnyOmitsWhatTagsExclude(t *testing.T) {
	type note struct {
		Text   string
		Secret string `net:"-"`
		Own    panicky
	}
	assert.Equal(t, []any{"hi", []byte{9}}, roundTrip[any](t, note{"hi", "hidden", panicky{9}}))
}

func TestAnAnyRefusesWhatCouldNotArrive(t *testing.T) {
	for _, v := range []any{map[int]int{1: 2}, []any{map[any]int{1: 2}}} {
		_, err := marshal(t, v)
		assert.ErrorIs(t, err, errAnyMap)
	}
	_, err := marshal(t, map[any]int{[2]int{}: 1})
	assert.ErrorIs(t, err, errAnyKey)
	_, err = marshal[any](t, func() {})
	assert.ErrorContains(t, err, "the func() in an any")
	assert.Equal(t, map[string]any{"k": true}, roundTrip[any](t, map[any]bool{"k": true}))
}

func TestSenderRefusesWhatTheReceiverWouldRefuse(t *testing.T) {
	type mostlyLocal struct {
		N     int
		Cache [4096]byte `net:"-"`
	}
	assert.Len(t, roundTrip(t, make([]mostlyLocal, 10)), 10)
	assert.Len(t, roundTrip(t, make([][]int, 100_000)), 100_000)
	_, err := marshal(t, make([]mostlyLocal, 100))
	assert.ErrorIs(t, err, errTooLarge)
}

func TestScanKnowsTheLengthOfEveryFormat(t *testing.T) {
	values := []any{nil, true, int8(-100), int16(1), int32(1), int64(1), uint8(200), uint16(1), uint32(1), uint64(1), float32(1), 1.0,
		time.Unix(1, 0), time.Unix(1, 1), time.Unix(1<<40, 1)}
	for _, size := range []int{0, 15, 16, 31, 32, 255, 256, 1 << 16} {
		entries := map[int]bool{}
		for i := range size {
			entries[i] = true
		}
		values = append(values, make([]byte, size), string(make([]byte, size)), make([]bool, size), entries)
	}
	var s scanner
	for _, v := range values {
		data, err := msgpack.Marshal(v)
		require.NoError(t, err)
		require.NoError(t, s.scan(data, false, true))
		require.ErrorIs(t, s.scan(data[:len(data)-1], false, true), errMalformed)
	}
}

func FuzzUnmarshal(f *testing.F) {
	for _, v := range []everything{{}, sample()} {
		data, err := marshal(f, v)
		require.NoError(f, err)
		f.Add(data)
	}
	typ := typeOf[everything](f)
	var p Packer
	f.Fuzz(func(t *testing.T, data []byte) {
		var v everything
		given := slices.Clone(data)
		if p.Unmarshal(typ, data, reflect.ValueOf(&v), fromWire) == nil {
			_, err := p.Marshal(typ, reflect.ValueOf(&v), toWire)
			require.NoError(t, err)
		}
		require.Equal(t, given, data)
	})
}
