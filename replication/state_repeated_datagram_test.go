package replication_test

import (
	"encoding/binary"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/transport"
)

// repeatingConn is a client's end of a faulty server, which sends its first long datagram again under new sequence numbers.
type repeatingConn struct {
	transport.Conn
	datagram []byte
	sequence uint16
	repeats  int // still to come
}

func (c *repeatingConn) Receive() ([]byte, error) {
	if c.repeats > 0 {
		c.repeats--
		c.sequence++
		binary.LittleEndian.PutUint16(c.datagram[1:], c.sequence)
		return c.datagram, nil
	}
	datagram, err := c.Conn.Receive()
	if datagram != nil {
		c.sequence = binary.LittleEndian.Uint16(datagram[1:])
	}
	if c.datagram == nil && len(datagram) > 200 {
		c.datagram = slices.Clone(datagram)
	}
	return datagram, err
}

func TestAServerThatRepeatsASnapshotCannotFillAClientsMemory(t *testing.T) {
	type Label struct{ Text string }
	game := ecs.NewGame("labels")
	label := ecs.Component[Label](game, ecs.Latest)
	server, err := replication.NewServer(game, ecs.NewWorld(), nil)
	require.NoError(t, err)
	for range 200 {
		server.Spawn(nil, label)
	}
	conn, now := &repeatingConn{Conn: server.Connect()}, time.Unix(0, 0)
	client, err := replication.NewClient(game, ecs.NewWorld(), conn, nil)
	require.NoError(t, err)
	step := func() {
		now = now.Add(time.Second / 30)
		require.NoError(t, server.Update(now))
		require.NoError(t, client.Update(now))
	}
	for conn.datagram == nil {
		step()
	}
	for e := range ecs.All(server.World(), label) {
		label.Get(e).Text = "a"
	}
	step()
	step()

	heapAfter := func(repeats int) int64 {
		for conn.repeats = repeats; conn.repeats > 0; {
			require.NoError(t, client.Update(now))
		}
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	before := heapAfter(10)
	require.Less(t, heapAfter(2000)-before, int64(1<<20))
	runtime.KeepAlive(client)
}
