package games

import (
	"bytes"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/internal/ecs/plantest"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/record"
)

// digests holds a digest for each snapshot's tick.
type digests map[int64]uint64

// digestSnapshots digests a server's world right after each capture.
func digestSnapshots(srv *replication.Server) digests {
	all, last := digests{}, plan.Idle
	plan.InstanceOf(srv).Probe = &plan.Probe{
		BeforeSystem: func(int) {}, AfterSystem: func(int) {},
		EnterStage: func(stage plan.Stage) {
			if last == plan.Capturing {
				all[srv.Tick()] = plantest.Digest(srv)
			}
			last = stage
		},
	}
	return all
}

// viewer plays a recording on virtual time.
type viewer struct {
	*record.Playback
	t   testing.TB
	now time.Time
}

func newViewer(t testing.TB, game *ecs.Game, file []byte) *viewer {
	recording, err := record.Open(bytes.NewReader(file), int64(len(file)))
	require.NoError(t, err)
	p, err := record.NewPlayback(game, ecs.NewWorld(), recording, nil)
	require.NoError(t, err)
	return &viewer{Playback: p, t: t}
}

func (v *viewer) playToEnd(draw func()) {
	for !v.Ended() {
		v.now = v.now.Add(time.Second / 60)
		require.NoError(v.t, v.Update(v.now))
		draw()
	}
}

// replaysAs checks that playing from the start shows what the server held at every snapshot.
func (v *viewer) replaysAs(truth digests) {
	v.Client().SetDisabled(replication.Interpolation) // which would keep entities from coming and going at once
	replayed := digests{}
	note := func() {
		if _, again := replayed[v.Tick()]; !again && truth[v.Tick()] != 0 {
			replayed[v.Tick()] = plantest.Digest(v.Client())
		}
	}
	require.NoError(v.t, v.SeekTo(0))
	note()
	v.playToEnd(note)
	require.NotEmpty(v.t, truth)
	for tick, want := range truth {
		require.Equal(v.t, want, replayed[tick], "tick %d", tick)
	}
}
