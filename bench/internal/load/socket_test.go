package load

import (
	"encoding/json"
	"io"
	"net"
	"net/netip"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/bench/internal/crowd"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/transport/udp"
)

// It takes the steps of Serve, without the seconds for which that warms up and rests.
func TestClientsOnSocketsAreServedAndChecked(t *testing.T) {
	scenario := Scenario{Clients: 4, Entities: 1000, FullClients: 2, Seed: 1}
	sim, err := newSimulation(scenario, 2)
	require.NoError(t, err)
	listener, err := udp.Listen(netip.AddrPortFrom(loopback, 0).String(), nil)
	require.NoError(t, err)
	defer func() { assert.NoError(t, listener.Close()) }()
	sim.server.Listen(listener)
	u := &udpServer{simulation: sim, listener: listener, due: time.Now()}

	in, to := io.Pipe()
	from, out := io.Pipe()
	played := make(chan error, 1)
	go func() {
		err := RunClients(in, out)
		_, _ = in.CloseWithError(err), out.CloseWithError(err)
		played <- err
	}()
	defer func() {
		_, _ = to.Close(), from.Close()
		assert.NoError(t, <-played)
	}()
	ask := json.NewEncoder(to)
	require.NoError(t, ask.Encode(clientConfig{scenario, listener.Addr().(*net.UDPAddr).AddrPort().Port()}))

	allSteer := func() bool {
		idle := func(p *replication.Peer) bool { return p.Stats().Inputs == p.Stats().LateInputs }
		return len(u.players) == scenario.Clients && !slices.ContainsFunc(u.players, idle)
	}
	u.run(timeoutTicks, allSteer)
	require.True(t, allSteer(), "%d of %d clients have joined", len(u.players), scenario.Clients)

	r, err := u.measure(Options{Ticks: crowd.Rate / 3, Progress: func(int) {}})
	require.NoError(t, err)
	assert.Positive(t, r.Down)
	assert.Positive(t, r.Snapshot)

	u.frozen, r.Held = true, scenario.Clients
	u.run(crowd.Rate/2, nil)
	require.NoError(t, u.checkClients(&r, ask, json.NewDecoder(from)))
	assert.Equal(t, scenario.Clients, r.Held)
	assert.Equal(t, scenario.FullClients, r.Checked)
	assert.Greater(t, r.MeanView, 1.0)
}
