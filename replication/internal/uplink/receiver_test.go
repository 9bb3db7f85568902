package uplink

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/internal/codec/bitio"
	"github.com/oyako-net/oyako/internal/codec/delta"
	"github.com/oyako-net/oyako/internal/codec/schema"
	"github.com/oyako-net/oyako/internal/ecs/column"
	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/replication/internal/link"
)

type lever struct {
	N    int8 `net:"min=0,max=5"`
	Note string
}

var (
	game   = ecs.NewGame("levers")
	levers = ecs.Component[lever](game, ecs.ClientAuthoritative)
	_      = ecs.Kind(game, "switch", ecs.Has(levers), ecs.ClientSpawned(1))
)

type stillDriver struct{ plan.Driver }

func (stillDriver) Teleport(*plan.Meta) {}

// bench is an inbox at tick 1000 with one stream, of the lever at index 3.
type bench struct {
	*Receiver
	stream *InStream
	entry  *donburi.Entry
}

func newBench(t testing.TB) bench {
	compiled, err := plan.Of(game)
	require.NoError(t, err)
	inst := plan.NewInstance(compiled, ecs.NewWorld())
	inst.Pass.Tick, inst.Driver = 1000, stillDriver{}
	b := bench{Receiver: NewReceiver(inst, new(schema.Env), 1), entry: inst.World.Entry(inst.World.Create(levers))}
	b.stream = b.Open(3, b.entry.Entity(), &plan.Meta{ID: 3, Owner: 1, Kind: inst.Kinds[0]}, inst.Kinds[0].Specs[0], new(uint32))
	return b
}

// record sets a lever to 4.
type record struct {
	streamID
	epoch   uint32
	age     uint64
	padding int
}

func (b bench) datagram(tick int64, records ...record) []byte {
	var w, body bitio.Writer
	row, value := b.stream.format.NewRow(), column.New(levers)
	schema.As[lever](value).N = 4
	b.stream.Spec.FromOwner.Capture(b.env, value, row)
	w.Write(uint64(tick), tickBits)
	for _, r := range records {
		body.Reset()
		body.Uint(0)
		body.Uint(r.age)
		delta.DefaultTables.Encode(&body, b.stream.format, row, delta.Baseline{})
		w.Bool(true)
		r.write(&w, r.epoch)
		w.Uint(uint64(body.Len() + r.padding))
		w.Splice(&body, 0, body.Len())
	}
	w.Bool(false)
	return w.Bytes()
}

func (b bench) take(data []byte) error {
	err := b.ReadOversize(data)
	if err == nil {
		b.Commit()
	}
	for range 400 {
		b.Apply(b.inst.Pass.Tick + 1)
		b.inst.Pass.Tick++
	}
	return err
}

var honest = record{streamID: streamID{index: 3}, epoch: 1}

func TestOnlyATimelyRecordOfAnOpenStreamTakesEffect(t *testing.T) {
	for what, c := range map[string]struct {
		tick    int64
		records []record
		err     error
		lever   int8
	}{
		"honest":               {1005, []record{honest}, nil, 4},
		"late":                 {990, []record{honest}, nil, 4},
		"far ahead":            {1300, []record{honest}, ErrEarly, 0},
		"another's entity":     {1005, []record{{streamID: streamID{index: 4}, epoch: 1}}, nil, 0},
		"no such component":    {1005, []record{{streamID: streamID{3, 99}, epoch: 1}}, nil, 0},
		"another epoch":        {1005, []record{{streamID: honest.streamID, epoch: 2}}, nil, 0},
		"twice":                {1005, []record{honest, honest}, link.ErrMalformed, 0},
		"a wrong length":       {1005, []record{{streamID: honest.streamID, epoch: 1, padding: 1}}, link.ErrMalformed, 0},
		"an unheard of origin": {1005, []record{{streamID: honest.streamID, epoch: 1, age: 2}}, link.ErrStale, 0},
	} {
		b := newBench(t)
		assert.Equal(t, c.err, b.take(b.datagram(c.tick, c.records...)), what)
		assert.Equal(t, c.lever, levers.Get(b.entry).N, what)
		assert.Len(t, b.byID, 1, what)
	}
}

func FuzzInbox(f *testing.F) {
	f.Add(newBench(f).datagram(1005, honest))
	f.Fuzz(func(t *testing.T, data []byte) {
		b := newBench(t)
		if b.take(data) != nil {
			require.Zero(t, levers.GetValue(b.entry))
		}
		require.InDelta(t, 2.5, levers.Get(b.entry).N, 2.5)
		require.LessOrEqual(t, len(b.decoder.rows.Lanes), maxRows*len(b.stream.format.Lanes()))
	})
}

func FuzzClaim(f *testing.F) {
	p := newBench(f).inst.Plan
	f.Add(WriteSpawnValues(p, p.Kinds[1], func(spec *plan.ComponentSpec) delta.Row { return spec.FromOwner.NewRow() }))
	f.Fuzz(func(t *testing.T, data []byte) {
		claimed, _ := ReadSpawnValues(p, p.Kinds[1], data)
		for _, c := range claimed {
			value := column.New(levers)
			c.Spec.FromOwner.Apply(new(schema.Env), value, c.Row)
			require.InDelta(t, 2.5, schema.As[lever](value).N, 2.5)
		}
	})
}
