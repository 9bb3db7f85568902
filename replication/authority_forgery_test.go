package replication_test

import (
	"slices"
	"testing"
	"time"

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
	"github.com/oyako-net/oyako/replication/netsim"
)

// forger has taken over a player's connection, and makes its datagrams by hand.
type forger struct {
	scenario
	conn *netsim.Conn
	seq  uint64
}

func (s scenario) takeOver(p *netsim.Player) *forger {
	f := &forger{scenario: s, conn: p.Conn}
	p.Conn.Filter(func(toServer bool, datagram []byte) bool {
		if toServer {
			f.seq = uint64(datagram[1]) | uint64(datagram[2])<<8
		}
		return true
	})
	s.Run(time.Second)
	p.Stall(time.Hour)
	return f
}

// write says, in each epoch that the server can have reached, that a counter is n at a tick.
func (f *forger) write(e *donburi.Entry, c *donburi.ComponentType[counter], tick int64, n int32) {
	inst := plan.InstanceOf(f.Server)
	spec := inst.Kinds[0].Specs[inst.Lookup(c).Component.Index]
	format := delta.NewFormat(0, append(slices.Clone(spec.FromOwner.Lanes()), delta.Lane{Bits: 8}), nil)
	row, value := format.NewRow(), column.New(c)
	schema.As[counter](value).N = n
	spec.FromOwner.Capture(new(schema.Env), value, row)
	var body bitio.Writer
	body.Uint(0) // one row
	body.Uint(0) // no baseline
	delta.DefaultTables.Encode(&body, format, row, delta.Baseline{})

	for epoch := range uint64(4) {
		var w bitio.Writer
		w.Write(link.Version, 8)
		w.Write(f.seq+1, 16)
		w.Bool(false) // no acks
		w.Bool(true)  // state
		w.Write(uint64(tick), 16)
		w.Bool(true)
		w.Uint(uint64(plan.Index(uint32(ecs.ID(e)))))
		w.Uint(uint64(spec.Index))
		w.Write(epoch, 12)
		w.Uint(uint64(body.Len()))
		w.Splice(&body, 0, body.Len())
		w.Write(0, 2) // no more records, and no messages
		require.NoError(f.t, f.conn.Send(w.Bytes()))
	}
	f.Run(300 * time.Millisecond)
}

func TestForgedWritesForOthersEntitiesOrFarTicksChangeNothing(t *testing.T) {
	game := ecs.NewGame("forgery")
	aim, keys := ecs.Component[counter](game, ecs.ClientAuthoritative), ecs.Input[counter](game, ecs.Name("Keys"))
	for _, c := range []*donburi.ComponentType[counter]{aim, keys} {
		s := newScenario(t, game, netsim.Conditions{})
		cheat, victim := s.addPlayer(), s.addPlayer()
		own, others, nobodys := s.Server.Spawn(s.peer(cheat), c), s.Server.Spawn(s.peer(victim), c), s.Server.Spawn(nil, c)
		f := s.takeOver(cheat)

		for _, e := range []*donburi.Entry{others, nobodys} {
			f.write(e, c, s.Server.Tick()+10, 7)
			assert.Zero(t, c.Get(e).N)
		}
		far := s.Server.Tick() + 300
		f.write(own, c, far, 7)
		assert.EqualValues(t, 4, s.peer(cheat).Stats().Dropped)
		s.Until(func() bool { return s.Server.Tick() > far })
		assert.Zero(t, c.Get(own).N)

		f.write(own, c, s.Server.Tick()+10, 7)
		assert.EqualValues(t, 7, c.Get(own).N, "the same datagram counts for its own entity, in time")
	}
}
