package replication_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/netsim"
	"github.com/oyako-net/oyako/replication/transport"
)

// foreignConn stands for a game's own transport: it hides the type of the connection inside, and reports any name.
type foreignConn struct {
	transport.Conn
	name string
}

func (c foreignConn) Info() transport.Info {
	info := c.Conn.Info()
	info.Transport = c.name
	return info
}

// A client on a pipe takes its server to have stalled with it, so its clock counts only as much of a stall as a
// server makes up for. Any other client counts all of it, whatever its transport is called.
func TestOnlyAClientOnAPipeCutsAStallShort(t *testing.T) {
	const stall, cutShort = 10 * time.Second, 250*time.Millisecond + frameTime
	wrap := func(conn transport.Conn) transport.Conn { return netsim.Wrap(conn, 1, netsim.Conditions{}) }
	for name, tc := range map[string]struct {
		conn      func(pipe transport.Conn) transport.Conn
		transport string
		counted   time.Duration
	}{
		"a pipe":                     {func(c transport.Conn) transport.Conn { return c }, "pipe", cutShort},
		"a wrapped pipe":             {wrap, "pipe", cutShort},
		"a pipe wrapped twice":       {func(c transport.Conn) transport.Conn { return wrap(wrap(c)) }, "pipe", cutShort},
		"another transport":          {func(c transport.Conn) transport.Conn { return foreignConn{c, "steam"} }, "steam", stall},
		"another one named pipe":     {func(c transport.Conn) transport.Conn { return foreignConn{c, "pipe"} }, "pipe", stall},
		"a wrapped other named pipe": {func(c transport.Conn) transport.Conn { return wrap(foreignConn{c, "pipe"}) }, "pipe", stall},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) { // netsim.Wrap reads the wall clock
				m := declareWalkGame(t)
				srv, err := replication.NewServer(m.game, ecs.NewWorld(), nil)
				require.NoError(t, err)
				check := func(c *replication.Client, when string) {
					for range 60 {
						time.Sleep(frameTime)
						require.NoError(t, srv.Update(time.Now()))
						require.NoError(t, c.Update(time.Now()))
					}
					require.NotEqual(t, ecs.Nobody, c.ID(), when)
					require.Equal(t, tc.transport, c.Stats().Transport, when)
					before := plan.InstanceOf(c).Now
					time.Sleep(stall)
					require.NoError(t, c.Update(time.Now()))
					assert.InDelta(t, tc.counted, plan.InstanceOf(c).Now-before, float64(time.Microsecond), when)
				}
				check(m.newClient(tc.conn(srv.Connect())), "after joining")

				// A client that joins on the opposite sort of connection goes by the one that it resumes on.
				first := srv.Connect()
				if tc.counted == cutShort {
					first = foreignConn{first, "pipe"}
				}
				c := m.newClient(first)
				for c.ID() == ecs.Nobody {
					time.Sleep(frameTime)
					require.NoError(t, srv.Update(time.Now()))
					require.NoError(t, c.Update(time.Now()))
				}
				require.NoError(t, c.Resume(tc.conn(srv.Connect())))
				check(c, "after resuming")
			})
		})
	}
}
