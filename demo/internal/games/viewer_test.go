package games

import (
	"bytes"
	"fmt"
	"hash/maphash"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/internal/codec/schema"
	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/record"
)

var seed = maphash.MakeSeed()

// digest sums up a side's replicated entities as the wire codec would send them, which owes nothing to package record.
// For a client it takes the newest values that it has been sent. Of what clients simulate, it takes only the names.
func digest(side ecs.Side) uint64 {
	inst := plan.InstanceOf(side)
	env := schema.Env{ToWire: func(local uint64) uint32 {
		if e, ok := plan.Entry(inst.World, donburi.Entity(local)); ok {
			return uint32(ecs.ID(e))
		}
		return 0
	}}
	var lines []string
	for e := range ecs.All(inst.World, plan.MetaType) {
		m := plan.MetaOf(e)
		line := fmt.Appendf(nil, "%d %q of %d:", m.ID, m.Kind.Name, m.Owner)
		for _, p := range m.Kind.Specs {
			if !plan.Observer.Receives(p.Audience) || !e.HasComponent(p.Type) {
				continue
			}
			line = append(line, " "+p.Name...)
			if p.Authority != plan.ClientSimulated {
				value, row := p.NewValue(), p.ToObservers.NewRow()
				p.Copy(value, p.ValueIn(e))
				inst.Driver.Confirmed(m, p, value)
				p.ToObservers.Capture(&env, value, row)
				line = fmt.Appendf(line, "%x%q", row.Lanes, row.Blobs)
			}
		}
		lines = append(lines, string(line))
	}
	slices.Sort(lines)
	return maphash.String(seed, strings.Join(lines, "\n"))
}

// digests holds a digest for each snapshot's tick.
type digests map[int64]uint64

// digestSnapshots digests a server's world right after each capture.
func digestSnapshots(srv *replication.Server) digests {
	all, last := digests{}, plan.Idle
	plan.InstanceOf(srv).Probe = &plan.Probe{
		BeforeSystem: func(int) {}, AfterSystem: func(int) {},
		EnterStage: func(stage plan.Stage) {
			if last == plan.Capturing {
				all[srv.Tick()] = digest(srv)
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
			replayed[v.Tick()] = digest(v.Client())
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
