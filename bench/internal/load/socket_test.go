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
	scene := Scene{Clients: 4, Entities: 1000, Sample: 2, Seed: 1}
	stage, err := newStage(scene, 2)
	require.NoError(t, err)
	listener, err := udp.Listen(netip.AddrPortFrom(loopback, 0).String(), nil)
	require.NoError(t, err)
	defer func() { assert.NoError(t, listener.Close()) }()
	stage.server.Listen(listener)
	h := &host{stage: stage, listener: listener, due: time.Now()}

	in, to := io.Pipe()
	from, out := io.Pipe()
	played := make(chan error, 1)
	go func() {
		err := Play(in, out)
		_, _ = in.CloseWithError(err), out.CloseWithError(err)
		played <- err
	}()
	defer func() {
		_, _ = to.Close(), from.Close()
		assert.NoError(t, <-played)
	}()
	ask := json.NewEncoder(to)
	require.NoError(t, ask.Encode(orders{scene, listener.Addr().(*net.UDPAddr).AddrPort().Port()}))

	allSteer := func() bool {
		idle := func(p *replication.Peer) bool { return p.Stats().Inputs == p.Stats().LateInputs }
		return len(h.players) == scene.Clients && !slices.ContainsFunc(h.players, idle)
	}
	h.run(patienceTicks, allSteer)
	require.True(t, allSteer(), "%d of %d clients have joined", len(h.players), scene.Clients)

	r, err := h.measure(Options{Ticks: crowd.Rate / 3, Progress: func(int) {}})
	require.NoError(t, err)
	assert.Positive(t, r.Down)

	h.frozen, r.Held = true, scene.Clients
	h.run(crowd.Rate/2, nil)
	require.NoError(t, h.examine(&r, ask, json.NewDecoder(from)))
	assert.Equal(t, scene.Clients, r.Held)
	assert.Equal(t, scene.Sample, r.Checked)
	assert.Greater(t, r.MeanView, 1.0)
}
