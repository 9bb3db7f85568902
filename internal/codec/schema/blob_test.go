package schema

import (
	"errors"
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/internal/codec/delta"
)

// version has its own encoding, which fails for a major of 255 and panics on short input.
type version struct{ major, minor byte }

func (v version) AppendBinary(dst []byte) ([]byte, error) {
	if v.major == 255 {
		return nil, errors.New("unreleased")
	}
	return append(dst, v.major, v.minor), nil
}

func (v *version) UnmarshalBinary(data []byte) error {
	*v = version{data[0], data[1]}
	return nil
}

// celsius has a lossy encoding of its own.
type celsius float64

func (c celsius) MarshalBinary() ([]byte, error) { return []byte{byte(c)}, nil }

func (c *celsius) UnmarshalBinary(data []byte) error {
	*c = celsius(data[0])
	return nil
}

func TestStringsAndBytes(t *testing.T) {
	assertArrivesAs(t, "", "héllo", "héllo", noFault)
	assertArrivesAs(t, "maxlen=2", "héllo", "h", clamped)
	assertArrivesAs(t, "maxlen=3", "😀", "", clamped)
	assertArrivesAs(t, "maxlen=2", []byte{1, 2, 3}, []byte{1, 2}, clamped)
	assertArrivesAs(t, "", []byte(nil), nil, noFault)
	assertArrivesAs(t, "", [32]byte{31: 7}, [32]byte{31: 7}, noFault)
	assertArrivesAs(t, "maxlen=1", [2]string{"a", "b"}, [2]string{"a", "b"}, noFault)
}

func TestDefaultLimits(t *testing.T) {
	assert.Equal(t, []int{1 << 20}, newHarness[string](t, Options{}).BlobLimits())
	assert.Equal(t, []int{16 << 10}, newHarness[[]int](t, Options{Untrusted: true}).BlobLimits())
	assert.Equal(t, []int{50_000}, newHarness[string](t, Options{Untrusted: true, Tags: rootTag("maxlen=50000")}).BlobLimits())
}

func TestMsgpackValues(t *testing.T) {
	assertArrivesAs(t, "", []vec{{1, 2}}, []vec{{1, 2}}, noFault)
	assertArrivesAs(t, "", map[int][]string{1: {"a"}}, map[int][]string{1: {"a"}}, noFault)
	assertArrivesAs(t, "msgpack", &vec{1, 2}, &vec{1, 2}, noFault)
	assertArrivesAs[any](t, "msgpack", "text", "text", noFault)
	assertArrivesAs(t, "maxlen=2", []int{1, 2, 3}, nil, refused)
}

func TestOwnEncodings(t *testing.T) {
	assertArrivesAs(t, "", version{1, 2}, version{1, 2}, noFault)
	assertArrivesAs[celsius](t, "", 20.5, 20, noFault)
	assertArrivesAs[celsius](t, "step=1/2", 20.5, 20.5, noFault)

	type event struct {
		Size float64
		When time.Time
	}
	when := time.Unix(5, 6).UTC()
	assertArrivesAs(t, "step=1", event{1.2, when}, event{1, when}, noFault)
}

func TestRefusedValueLeavesTheLastOne(t *testing.T) {
	own := tagged[version](t, "")
	own.roundTrip(version{1, 2})
	assert.Equal(t, version{1, 2}, own.roundTrip(version{255, 0}))
	assert.Equal(t, []Fault{refused}, own.faults())

	list := tagged[[]int](t, "maxlen=3")
	list.roundTrip([]int{1})
	assert.Equal(t, []int{1}, list.roundTrip([]int{1, 2, 3}))
	assert.Equal(t, []Fault{refused}, list.faults())
}

func TestUndecodableBlobChangesNothing(t *testing.T) {
	type state struct {
		Own  version
		List []int
	}
	p, v := newHarness[state](t, Options{}), state{version{1, 2}, []int{3}}
	p.Apply(&p.env, ValueOf(&v), delta.Row{Blobs: []string{"x", "\x92\x01\xa1x"}})
	assert.Equal(t, state{version{1, 2}, []int{3}}, v)
	assert.Equal(t, []Fault{{Field: "V.List", Refused: 1}, {Field: "V.Own", Refused: 1}}, p.faults())
}

func TestUntrustedMsgpackIsFinite(t *testing.T) {
	row := tagged[[]vec](t, "").rowOf([]vec{{X: float32(math.NaN())}})
	p := newHarness[[]vec](t, Options{Untrusted: true})
	assert.Nil(t, p.valueOf(row))
	assert.Equal(t, []Fault{refused}, p.faults())
}

func TestUnchangedMapDoesNotLookChanged(t *testing.T) {
	m, p := map[[2]int]map[uint8]bool{}, tagged[map[[2]int]map[uint8]bool](t, "")
	for i := range 50 {
		m[[2]int{i, -i}] = map[uint8]bool{1: true, 2: false, 3: true}
	}
	first := p.rowOf(m)
	for range 20 {
		require.Equal(t, first, p.rowOf(p.roundTrip(m)))
	}
}

func TestApplyNeverWritesIntoWhatTheGameMayShare(t *testing.T) {
	type state struct {
		Bytes []byte
		List  []int
		Map   map[int]int
	}
	build := func(n int) state { return state{[]byte{byte(n)}, []int{n}, map[int]int{n: n}} }
	p, v := newHarness[state](t, Options{}), build(1)
	shared := v
	p.Apply(&p.env, ValueOf(&v), p.rowOf(build(2)))
	assert.Equal(t, build(2), v)
	assert.Equal(t, build(1), shared)
}
