package record_test

import (
	"fmt"
	"io"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/record"
)

func TestPlayGoesOnAfterARecoveredPanic(t *testing.T) {
	file, _ := recordParade(t)
	// play returns what the callbacks hear, of which the one with a number panics.
	play := func(panicAt int) (heard []string) {
		v := watch(t, parade, file)
		hear := func(event ...any) {
			heard = append(heard, fmt.Sprint(event...))
			if len(heard) == panicAt {
				panic("a bug in the game")
			}
		}
		recovering := func(f func() error) {
			defer func() { assert.Contains(t, []any{nil, "a bug in the game"}, recover()) }()
			require.NoError(t, f())
		}
		for n := range 2 {
			v.Client().OnJoin(func(ecs.PeerID) { hear("join ", n) })
			v.Client().OnLevel(func(name string) { hear(name, n) })
		}
		cheers.On(v.Client(), func(_ *ecs.Tick, m ecs.Received[Cheer]) { hear(m.Value.Tick) })
		v.SetSpeed(16)
		for _, from := range []int64{300, 480} {
			recovering(func() error { return v.SeekTo(from) })
			for range 40 {
				recovering(v.frame)
			}
			require.True(t, v.Ended())
		}
		return heard
	}
	want := play(0)
	require.Greater(t, len(want), 12)
	for i := range want {
		assert.Equal(t, want, play(i+1), "after a panic at %s", want[i])
	}
}

func TestARelayKeepsItsDelayAfterOneWrongTime(t *testing.T) {
	for _, wrong := range []time.Time{{}, time.Unix(1<<60, 0)} {
		for _, wrongFrame := range []int{0, 90} {
			m := newParade(t)
			relay, err := record.NewRelay(parade, m.Server, &record.RelayOptions{Delay: time.Second})
			require.NoError(t, err)
			for frame := range 200 {
				m.Run(frameTime)
				now := m.Network.Now()
				if frame == wrongFrame {
					now = wrong
				}
				require.NoError(t, relay.Update(now))
				require.InDelta(t, max(m.Server.Tick()-60, 0), relay.Server().Tick(), 3, "in frame %d", frame)
			}
		}
	}
}

func TestAPlaybackGoesOnAfterOneWrongTime(t *testing.T) {
	file, _ := recordParade(t)
	for _, wrong := range []time.Time{{}, time.Unix(1<<60, 0)} {
		v := watch(t, parade, file)
		v.now = time.Unix(1e9, 0)
		v.play(60, nil)
		require.NoError(t, v.Update(wrong))
		v.play(60, nil)
		assert.InDelta(t, 121, v.Tick(), 3)
	}
}

func TestMisuseOfRecordingsIsNamed(t *testing.T) {
	file, _ := recordParade(t)
	server := newParade(t).Server
	_, err := record.NewPlayback(parade, ecs.NewWorld(), nil, nil)
	assert.ErrorContains(t, err, "the recording is nil")
	_, err = record.NewPlayback(nil, ecs.NewWorld(), open(t, file), nil)
	assert.ErrorContains(t, err, "the game is nil")
	_, err = record.NewRelay(nil, server, nil)
	assert.ErrorContains(t, err, "the game is nil")
	_, err = record.NewRelay(parade, nil, nil)
	assert.ErrorContains(t, err, "the server is nil")
	assert.PanicsWithError(t, "record: Start: "+err.Error(), func() { record.Start((*replication.Server)(nil), io.Discard, nil) })
	assert.Panics(t, func() { record.Start(server, nil, nil) })

	v := watch(t, parade, file)
	var updateErr, seekErr error
	cheers.On(v.Client(), func(*ecs.Tick, ecs.Received[Cheer]) { updateErr, seekErr = v.Update(v.now), v.SeekTo(0) })
	v.play(120, nil)
	assert.ErrorContains(t, updateErr, "never from a system or callback")
	assert.ErrorContains(t, seekErr, "between two Updates")
}
