package main

import (
	"encoding/xml"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/bench/internal/crowd"
	"github.com/oyako-net/oyako/bench/internal/mixed"
	"github.com/oyako-net/oyako/bench/internal/timing"
)

// play plays a few ticks, each of which compares what was decoded.
func play(t *testing.T, libraries ...crowd.Library) []*timing.Run {
	scenario := crowd.Scenario{Name: "two clients", MoveEvery: 1, Clients: 2}
	runs, err := timing.Interleave(5, func(int) {}, scenario.Trials(libraries...)...)
	require.NoError(t, err)
	return runs
}

func TestPeersDecodeWhatTheyEncode(t *testing.T) {
	runs := play(t, msgp(crowd.EachEncoded), msgp(crowd.Copied), crowd.Msgpack(crowd.Copied), msgpOverUDP, vtprotobuf(crowd.EachEncoded), necs)
	for _, run := range runs[1:4] {
		assert.Equal(t, runs[0].Bytes(), run.Bytes(), "%s sends the same MessagePack", run.Library)
	}
}

func TestBothMessagePacksSendAsMuchOnMixed(t *testing.T) {
	runs, err := timing.Interleave(5, func(int) {}, msgpOnMixed(1), mixed.Msgpack(1))
	require.NoError(t, err)
	assert.Equal(t, runs[0].Bytes(), runs[1].Bytes())
}

func TestSocketsChangeNoBytes(t *testing.T) {
	runs := play(t, crowd.Latest, oyakoOverUDP)
	assert.InEpsilon(t, runs[0].Bytes(), runs[1].Bytes(), 0.05)
}

func TestColyseus(t *testing.T) {
	if err := installColyseus(); err != nil {
		t.Skip(err)
	}
	runs := play(t, colyseus(crowd.EachEncoded), colyseus(crowd.Copied))
	assert.Equal(t, runs[0].Bytes(), runs[1].Bytes())
	assert.Positive(t, runs[0].Nanos(timing.Client))
}

func TestChart(t *testing.T) {
	r := &report{Peers: []*libraryResult{
		{Name: "Oyako", Bytes: 1, Server: 1, Server64: 1, Client: 1},
		{Name: "<peer>", Bytes: 2, Server: 2, Server64: 2, Client: 5000},
	}}
	svg := r.chart()
	require.NoError(t, xml.Unmarshal(svg, new(struct{})))
	assert.Contains(t, string(svg), ">5,000<")
	assert.Equal(t, 1, strings.Count(string(svg), `class="cut"`))
}
