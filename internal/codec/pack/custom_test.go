package pack

import (
	"reflect"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/vmihailenco/msgpack/v5"
)

// wrapped has its own encoder and decoder, which leave the work to the library.
type wrapped[T any] struct{ value T }

func (w wrapped[T]) EncodeMsgpack(e *msgpack.Encoder) error  { return e.Encode(w.value) }
func (w *wrapped[T]) DecodeMsgpack(d *msgpack.Decoder) error { return d.Decode(&w.value) }

type nested = wrapped[map[string]map[string]any]

func allocatedToDecode[T any](t *testing.T, data []byte) (bytes uint64, err error) {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err = unmarshal[T](t, data)
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc, err
}

// extension wraps contents of up to 255 bytes.
func extension(contents ...byte) []byte {
	return append([]byte{0xc7, byte(len(contents)), 1}, contents...)
}

func TestATypesOwnDecoderMeetsNoFalseMap(t *testing.T) {
	huge := []byte{0xdf, 0, 0x40, 0, 0} // claims 4 million entries
	for name, data := range map[string][]byte{
		"an extension":     extension(huge...),
		"a long extension": append([]byte{0xc9, 0, 0, 0, 5, 1}, huge...),
		"a time":           append([]byte{0xd7, 0xff, 0x81, 0xa0, 0xdf, 0, 0x40}, 0, 0, 0),
		"a nil":            slices.Concat([]byte{0x82, 0xa0}, extension(slices.Concat([]byte{0xc0, 0xa0}, huge)...), []byte{0xa1, 'b', 0xc0}),
		"a map's value":    append([]byte{0x81, 0xa0}, extension(huge...)...),
		"two extensions":   extension(append([]byte{0x81, 0xa0}, extension(huge...)...)...),
	} {
		bytes, err := allocatedToDecode[nested](t, data)
		assert.ErrorIs(t, err, errMalformed, name)
		assert.Less(t, bytes, uint64(1<<20), name)
	}
	got, err := unmarshal[nested](t, extension(0x81, 0xa1, 'a', 0x80))
	require.NoError(t, err, "a true map may stand in an extension")
	assert.Equal(t, map[string]map[string]any{"a": {}}, got.value)
}

func TestATypesOwnDecoderCannotReadPastItsValue(t *testing.T) {
	// The library steps over the empty extension, and would take the slice's next element for the map.
	data := slices.Concat([]byte{0x92}, extension(), []byte{0x81, 0xa0}, extension(0xdf, 0, 0x40, 0, 0))
	bytes, err := allocatedToDecode[[]nested](t, data)
	assert.ErrorIs(t, err, errMalformed)
	assert.Less(t, bytes, uint64(1<<20))
}

func TestEmptyExtensionsDoNotHideNesting(t *testing.T) {
	type branches map[string]branches
	const levels = 1000
	level := append([]byte{0x81, 0xa0}, extension()...) // its value would be the next level
	data := slices.Concat([]byte{0xdc, levels >> 8, levels & 0xff}, slices.Repeat(level, levels-1), []byte{0x80})
	got, err := unmarshal[wrapped[[]branches]](t, data)
	require.ErrorIs(t, err, errMalformed)
	assert.Empty(t, got.value[0][""])
}

func FuzzOwnDecoder(f *testing.F) {
	f.Add(slices.Concat([]byte{0x92}, extension(0x81, 0xa0, 0x80), []byte{0x81, 0xa0}, extension(0x81, 0xa0, 0xd6, 0xff, 0xdf, 0, 0x40, 0)))
	f.Fuzz(func(t *testing.T, data []byte) {
		bytes, _ := allocatedToDecode[[]nested](t, data)
		require.Less(t, bytes, uint64(1<<20+1000*len(data)))
	})
}

func TestATimeThatBeginsLikeAMapArrives(t *testing.T) {
	var times []time.Time
	for first := range int64(0xef) { // the first byte of the time's encoding
		times = append(times, time.Unix(1e9, first<<22|1))
	}
	assert.Equal(t, times, roundTrip(t, times))
	assert.Equal(t, times, roundTrip(t, wrapped[[]time.Time]{times}).value)
}

func TestInternedStringsDoNotOutlastTheirValue(t *testing.T) {
	type names struct {
		First, Second string `msgpack:",intern"`
	}
	sent := []wrapped[names]{{names{"alpha", "beta"}}, {names{"gamma", "alpha"}}}
	sender := new(Packer)
	for range 2 {
		data, err := sender.Marshal(typeOf[[]wrapped[names]](t), reflect.ValueOf(&sent), nil)
		require.NoError(t, err)
		got, err := unmarshal[[]wrapped[names]](t, data)
		require.NoError(t, err)
		assert.Equal(t, sent, got)
	}
	_, err := marshal(t, wrapped[names]{names{"alpha", "alpha"}})
	assert.ErrorContains(t, err, "remove the option intern")
}

// twoValues has an encoder that writes one value too many.
type twoValues struct{ a, b int }

func (v twoValues) EncodeMsgpack(e *msgpack.Encoder) error  { return e.EncodeMulti(v.a, v.b) }
func (v *twoValues) DecodeMsgpack(d *msgpack.Decoder) error { return d.DecodeMulti(&v.a, &v.b) }

func TestAnEncoderThatWritesTwoValuesIsNamed(t *testing.T) {
	_, err := marshal(t, []twoValues{{1, 2}})
	assert.ErrorContains(t, err, "the encoder of pack.twoValues must write exactly one value")
}
