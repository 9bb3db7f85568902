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

type noopDriver struct{ plan.Driver }

func (noopDriver) Teleport(*plan.Meta) {}

// fixture is a receiver at tick 1000 with one stream, of the lever at index 3.
type fixture struct {
	*Receiver
	stream *InStream
	entry  *donburi.Entry
}

func newFixture(t testing.TB) fixture {
	compiled, err := plan.Of(game)
	require.NoError(t, err)
	inst := plan.NewInstance(compiled, ecs.NewWorld())
	inst.Pass.Tick, inst.Driver = 1000, noopDriver{}
	fx := fixture{Receiver: NewReceiver(inst, new(schema.Env), 1), entry: inst.World.Entry(inst.World.Create(levers))}
	fx.stream = fx.Open(3, fx.entry.Entity(), &plan.Meta{ID: 3, Owner: 1, Kind: inst.Kinds[0]}, inst.Kinds[0].Specs[0], new(uint32))
	return fx
}

// record describes a record that sets a lever to 4. Padding falsifies its length.
type record struct {
	streamID
	epoch   uint32
	age     uint64
	padding int
}

func (fx fixture) datagram(tick int64, records ...record) []byte {
	var w, body bitio.Writer
	row, value := fx.stream.format.NewRow(), column.New(levers)
	schema.As[lever](value).N = 4
	fx.stream.Spec.FromOwner.Capture(fx.env, value, row)
	w.Write(uint64(tick), tickBits)
	for _, r := range records {
		body.Reset()
		body.Uint(0)
		body.Uint(r.age)
		delta.DefaultTables.Encode(&body, fx.stream.format, row, delta.Baseline{})
		w.Bool(true)
		r.write(&w, r.epoch)
		w.Uint(uint64(body.Len() + r.padding))
		w.Splice(&body, 0, body.Len())
	}
	w.Bool(false)
	return w.Bytes()
}

func (fx fixture) receive(data []byte) error {
	err := fx.ReadOversize(data)
	if err == nil {
		fx.Commit()
	}
	for range 400 {
		fx.Apply(fx.inst.Pass.Tick + 1)
		fx.inst.Pass.Tick++
	}
	return err
}

var valid = record{streamID: streamID{index: 3}, epoch: 1}

func TestOnlyATimelyRecordOfAnOpenStreamTakesEffect(t *testing.T) {
	for what, c := range map[string]struct {
		tick    int64
		records []record
		err     error
		lever   int8
	}{
		"valid":               {1005, []record{valid}, nil, 4},
		"late":                {990, []record{valid}, nil, 4},
		"far ahead":           {1500, []record{valid}, ErrEarly, 0},
		"another's entity":    {1005, []record{{streamID: streamID{index: 4}, epoch: 1}}, nil, 0},
		"no such component":   {1005, []record{{streamID: streamID{3, 99}, epoch: 1}}, nil, 0},
		"another epoch":       {1005, []record{{streamID: valid.streamID, epoch: 2}}, nil, 0},
		"twice":               {1005, []record{valid, valid}, link.ErrMalformed, 0},
		"a wrong length":      {1005, []record{{streamID: valid.streamID, epoch: 1, padding: 1}}, link.ErrMalformed, 0},
		"an unknown baseline": {1005, []record{{streamID: valid.streamID, epoch: 1, age: 2}}, link.ErrStale, 0},
	} {
		fx := newFixture(t)
		assert.Equal(t, c.err, fx.receive(fx.datagram(c.tick, c.records...)), what)
		assert.Equal(t, c.lever, levers.Get(fx.entry).N, what)
		assert.Len(t, fx.byID, 1, what)
	}
}

func FuzzReceiver(f *testing.F) {
	f.Add(newFixture(f).datagram(1005, valid))
	f.Fuzz(func(t *testing.T, data []byte) {
		fx := newFixture(t)
		if fx.receive(data) != nil {
			require.Zero(t, levers.GetValue(fx.entry))
		}
		require.InDelta(t, 2.5, levers.Get(fx.entry).N, 2.5)
		require.LessOrEqual(t, len(fx.decoder.rows.Lanes), maxRows*len(fx.stream.format.Lanes()))
	})
}

func FuzzSpawnValues(f *testing.F) {
	p := newFixture(f).inst.Plan
	f.Add(WriteSpawnValues(p, p.Kinds[1], func(spec *plan.ComponentSpec) delta.Row { return spec.FromOwner.NewRow() }))
	f.Fuzz(func(t *testing.T, data []byte) {
		values, _ := ReadSpawnValues(p, p.Kinds[1], data)
		for _, c := range values {
			value := column.New(levers)
			c.Spec.FromOwner.Apply(new(schema.Env), value, c.Row)
			require.InDelta(t, 2.5, schema.As[lever](value).N, 2.5)
		}
	})
}
