package schema

import (
	"math"
	"reflect"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/internal/codec/bitio"
	"github.com/oyako-net/oyako/internal/codec/delta"
)

// harness sends values of one type through a schema and a record.
type harness[T any] struct {
	*Schema
	env Env
	row delta.Row
}

func newHarness[T any](t *testing.T, opts Options) *harness[T] {
	t.Helper()
	opts.Name = "V"
	s, err := Compile(reflect.TypeFor[T](), opts)
	require.NoError(t, err)
	return &harness[T]{Schema: s, row: s.NewRow()}
}

// tagged is a harness for a T that has the given tag.
func tagged[T any](t *testing.T, tag string) *harness[T] {
	t.Helper()
	return newHarness[T](t, Options{Tags: rootTag(tag)})
}

func rootTag(tag string) map[string]string { return map[string]string{"": tag} }

func (p *harness[T]) faults() []Fault { return Faults[Fault](&p.env) }

func (p *harness[T]) rowOf(v T) delta.Row {
	row := p.NewRow()
	p.Capture(&p.env, ValueOf(&v), row)
	return row
}

func (p *harness[T]) valueOf(row delta.Row) (v T) {
	p.Apply(&p.env, ValueOf(&v), row)
	return v
}

func (p *harness[T]) roundTrip(v T) T {
	var w bitio.Writer
	var r bitio.Reader
	format, received := delta.NewFormat(0, p.Lanes(), p.BlobLimits()), p.NewRow()
	p.Capture(&p.env, ValueOf(&v), p.row)
	delta.DefaultTables.Encode(&w, format, p.row, delta.Baseline{})
	r.Reset(w.Bytes())
	delta.DefaultTables.Decode(&r, format, received, delta.Baseline{})
	return p.valueOf(received)
}

type vec struct{ X, Y float32 }

func TestOuterTagReachesWhatHasNone(t *testing.T) {
	type mixed struct {
		Path  [2]vec
		Fine  float64 `net:"step=1/8"`
		Count int
		On    bool
		Name  string
	}
	got := tagged[mixed](t, "min=-10,max=10,step=1,maxlen=2").roundTrip(mixed{[2]vec{{1.2, 50}, {-2.7, 0}}, 20.13, 500, true, "abc"})
	assert.Equal(t, mixed{[2]vec{{1, 10}, {-3, 0}}, 20.125, 500, true, "ab"}, got)
}

func TestLocalFieldsAreLeftAlone(t *testing.T) {
	type state struct {
		vec
		Image *int `net:"-"`
		cache int
		Tag   struct{}
	}
	p, image := newHarness[state](t, Options{}), new(1)
	v := state{Image: image, cache: 2}
	p.Apply(&p.env, ValueOf(&v), p.rowOf(state{vec: vec{3, 4}, cache: 5}))
	assert.Equal(t, state{vec: vec{3, 4}, Image: image, cache: 2}, v)
}

func TestOptionsReplaceTags(t *testing.T) {
	type foreign struct {
		Path   [2]vec `net:"step=100"`
		Parent *vec
	}
	p := newHarness[foreign](t, Options{Tags: map[string]string{"Path": "step=1", "Path.Y": "step=1/2", "Parent": "-"}})
	assert.Equal(t, foreign{Path: [2]vec{{1, 1.5}, {2, 2.5}}}, p.roundTrip(foreign{[2]vec{{1.4, 1.4}, {2.4, 2.4}}, &vec{}}))
}

func TestAudience(t *testing.T) {
	type player struct {
		All   int
		Aim   vec        `net:"owner"`
		Notes string     `net:"owner"`
		Pose  [4]float32 `net:"quat,others"`
		Seen  bool       `net:"others"`
	}
	v := player{1, vec{2, 3}, "x", [4]float32{1, 0, 0, 0}, true}
	assert.Equal(t, v, newHarness[player](t, Options{}).roundTrip(v))
	assert.Equal(t, player{All: 1, Aim: v.Aim, Notes: "x"}, newHarness[player](t, Options{Audience: Owner}).roundTrip(v))
	assert.Equal(t, player{All: 1, Pose: v.Pose, Seen: true}, newHarness[player](t, Options{Audience: Others}).roundTrip(v))
}

func TestExactAndUntrusted(t *testing.T) {
	type state struct {
		Pos   float32    `net:"min=-1,max=1,step=1/2"`
		Aim   float64    `net:"angle,bits=4"`
		Pose  [4]float32 `net:"quat"`
		Level int        `net:"min=0,max=9"`
		Free  float64
	}
	within := state{0.123, 100.5, [4]float32{0.1, 0.2, 0.3, -0.9}, 3, 1e300}
	beyond := state{7, math.NaN(), [4]float32{9}, 1 << 30, math.Inf(1)}

	exact := newHarness[state](t, Options{Exact: true})
	assert.Equal(t, within, exact.roundTrip(within))
	assert.Equal(t, exact.rowOf(beyond), exact.rowOf(exact.roundTrip(beyond)))
	assert.Equal(t, 1<<30, exact.roundTrip(beyond).Level)

	untrusted, sanitized := newHarness[state](t, Options{Exact: true, Untrusted: true}), state{1, 0, [4]float32{2}, 9, math.MaxFloat64}
	assert.Equal(t, within, untrusted.roundTrip(within))
	assert.Equal(t, sanitized, untrusted.roundTrip(beyond))

	garbage := untrusted.NewRow()
	for i := range garbage.Lanes {
		garbage.Lanes[i] = 0x7fffffff // NaN at either width
	}
	assert.Equal(t, state{Level: 9}, untrusted.valueOf(garbage))
}

func TestFieldsDescribeTheType(t *testing.T) {
	type keys struct {
		Look [1]vec     `net:"step=1/4,min=-1,max=1,summed"`
		Jump bool       `net:"pressed,owner"`
		Aim  float64    `net:"angle=360"`
		Pose [4]float64 `net:"quat"`
	}
	fields := newHarness[keys](t, Options{}).Fields()
	var lines []string
	for _, f := range fields {
		lines = append(lines, f.Name+": "+f.Encoding)
	}
	require.Equal(t, []string{
		"V.Look[0].X: float32 min=-1 max=1 step=0.25 summed",
		"V.Look[0].Y: float32 min=-1 max=1 step=0.25 summed",
		"V.Jump: bool owner pressed",
		"V.Aim: float64 angle=360 bits=12",
		"V.Pose: float64 quat bits=10",
	}, lines)
	assert.True(t, fields[1].Summed && fields[2].Pressed && fields[2].Audience == Owner && fields[3].Turn == 360)
	assert.Equal(t, []Class{Float, Discrete, Angle, Quaternion}, []Class{fields[1].Class, fields[2].Class, fields[3].Class, fields[4].Class})
	assert.Equal(t, []float64{0.25, 0, 360.0 / 4096}, []float64{fields[1].Step, fields[2].Step, fields[3].Step})

	var v keys
	at := ValueOf(&v)
	fields[1].SetFloat(at, 0, 0.5)
	fields[2].Value(at).SetBool(true)
	fields[4].SetFloat(at, 2, 3)
	assert.Equal(t, keys{Look: [1]vec{{Y: 0.5}}, Jump: true, Pose: [4]float64{2: 3}}, v)
	assert.Equal(t, []float64{0.5, 3}, []float64{fields[1].Float(at, 0), fields[4].Float(at, 2)})
}

func TestReferencesAreTranslated(t *testing.T) {
	type entity uint64
	type squad struct {
		Leader  entity
		Members []entity
	}
	p := newHarness[squad](t, Options{Reference: reflect.TypeFor[entity]()})
	offset := uint64(1 << 40)
	p.env.ToWire = func(local uint64) uint32 { return uint32(local) }
	p.env.FromWire = func(wire uint32) uint64 { return uint64(wire) + offset }
	v := p.roundTrip(squad{1, []entity{2}})
	assert.Equal(t, squad{1<<40 + 1, []entity{1<<40 + 2}}, v)
	assert.True(t, p.HasReferences() && p.Fields()[0].HasReferences && p.Fields()[1].HasReferences)

	offset = 1 << 41
	p.Apply(&p.env, ValueOf(&v), p.row)
	assert.Equal(t, squad{1<<41 + 1, []entity{1<<41 + 2}}, v, "the same row is translated anew")
}

func TestNear(t *testing.T) {
	for _, c := range []struct {
		tag  string
		a, b float64
		want bool
	}{
		{"step=1/4", 1, 1.25, true},
		{"step=1/4", 1, 1.5, false},
		{"angle=360,bits=4", 170, -170, true},
		{"angle=360,bits=4", 157.5, -180, true},
		{"angle=360,bits=4", 150, -150, false},
		{"angle=360,bits=32", 180, -180, true},
		{"", 1000, 1000.01, true},
		{"", 1000, 1000.1, false},
		{"", 0, 1e-6, true},
		{"", math.Inf(1), 1, false},
		{"", math.NaN(), 1, false},
		{"", math.NaN(), math.NaN(), true},
	} {
		for _, exact := range []bool{false, true} {
			p := newHarness[float64](t, Options{Tags: rootTag(c.tag), Exact: exact})
			assert.Equal(t, c.want, p.Near(p.rowOf(c.a), p.rowOf(c.b)), "%v, exact %v", c, exact)
			assert.Equal(t, c.want, p.Near(p.rowOf(c.b), p.rowOf(c.a)), "%v, exact %v", c, exact)
		}
	}

	type rest struct {
		N    int64
		Name string
		Pose [4]float64 `net:"quat"`
	}
	for _, exact := range []bool{false, true} {
		p := newHarness[rest](t, Options{Exact: exact})
		near := func(v rest) bool { return p.Near(p.rowOf(rest{Pose: [4]float64{3: 1}}), p.rowOf(v)) }
		assert.True(t, near(rest{Pose: [4]float64{0.001, 0, 0, 1}}))
		assert.False(t, near(rest{Pose: [4]float64{0.01, 0, 0, 1}}))
		assert.False(t, near(rest{N: 1 << 32, Pose: [4]float64{3: 1}}))
		assert.False(t, near(rest{Name: "x", Pose: [4]float64{3: 1}}))
	}
}

func TestNoValuesNeedNoLanes(t *testing.T) {
	p := newHarness[vec](t, Options{})
	assert.NotPanics(t, func() {
		p.CaptureLanes(&p.env, nil, nil, 2)
		p.ApplyLanes(&p.env, nil, nil, 2)
	})
}

func TestOneValueMovesWithoutAllocating(t *testing.T) {
	type state struct {
		Pos   vec `net:"step=1/64"`
		Name  string
		Bytes []byte
		Items map[string]int
		Own   version
	}
	p, v := newHarness[state](t, Options{}), &state{vec{1, 2}, "a", []byte{1}, map[string]int{"a": 1, "b": 2}, version{1, 2}}
	assert.Zero(t, testing.AllocsPerRun(10, func() {
		p.Capture(&p.env, ValueOf(v), p.row)
		p.Apply(&p.env, ValueOf(v), p.row)
	}))
}
