package record_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/internal/shorttest"
	"github.com/oyako-net/oyako/replication/record"
	"github.com/oyako-net/oyako/replication/record/format"
)

func varints(numbers ...uint64) (data []byte) {
	for _, n := range numbers {
		data = binary.AppendUvarint(data, n)
	}
	return data
}

func TestAFileThatLiesIsRefused(t *testing.T) {
	skipIfShort(t)
	header := func(fields string) string {
		return `{"game":"parade","tick_rate":60,"send_rate":20,"kinds":[{}],"components":[{"name":"Kit","fields":[` + fields + `]}]}`
	}
	plain, wide := header(`{"type":"int"}`), header(strings.Repeat(`{"type":"int"},`, 1<<16)+`{"type":"int"}`)
	wideEntity := append(varints(1, 2, 0, 0, 1, 0), make([]byte, 1<<13+1)...)
	for want, c := range map[string]struct {
		header string
		frames []byte
	}{
		"a tick rate of 0":                 {`{}`, nil},
		`has the unknown type "complex"`:   {header(`{"type":"complex"}`), nil},
		"a header of at most":              {plain + strings.Repeat(" ", 4<<20), nil},
		"exceeds configured limit":         {plain, make([]byte, 64<<20+1)},
		"it ends inside a frame":           {plain, varints(1 << 20)},
		"the number of changes is missing": {plain, varints(0, 0, 1<<40)},
		"changes before it exists":         {plain, varints(0, 0, 1, 5, 0, 0)},
		"an owner is missing":              {plain, varints(0, 0, 1, 5, 2, 1<<32, 0, 0, 0)},
		"a component is missing":           {plain, varints(0, 0, 1, 5, 2, 0, 0, 1, 1, 0)},
		"a message is missing":             {plain, varints(0, 0, 0, 1, 1, 0, 0)},
		"do not match its ticks":           {plain, varints(0, 0, 0, 0, 0, 0, 0)},
		"more than 64 changes of level":    {plain, append(varints(0, 0, 0, 65), make([]byte, 3*65)...)},
		"more than 4194304 values":         {wide, slices.Concat(varints(0, 0, 100), bytes.Repeat(wideEntity, 100))},
		"more than 131072 entities":        {plain, slices.Concat(varints(0, 0, 1<<17+1), bytes.Repeat(varints(1, 2, 0, 0, 0), 1<<17+1))},
	} {
		_, err := readAll(record.Forge([]byte(c.header), c.frames, 3, 3))
		require.ErrorIs(t, err, record.ErrDamaged, want)
		assert.ErrorContains(t, err, want)
	}
	_, err := readAll(record.Signature(2))
	assert.ErrorContains(t, err, "it has format 2, and this release knows none after 1")
}

func TestEndlessSetsOfComponentsAreRefused(t *testing.T) {
	skipIfShort(t)
	game, header := ecs.NewGame("tags"), `{"game":"tags","tick_rate":60,"send_rate":30,"kinds":[{}],"components":[{}`
	for i := range 13 {
		ecs.Tag(game, fmt.Sprint(i))
		header += fmt.Sprintf(`,{"name":"%d"}`, i)
	}
	frames := varints(0, 0, 1<<13)
	for set := range uint64(1 << 13) {
		frames = append(frames, varints(1, 2, 0, 0, uint64(bits.OnesCount64(set)))...)
		for i := range 13 {
			if set>>i&1 != 0 {
				frames = append(frames, byte(i+1))
			}
		}
	}
	v := watch(t, game, record.Forge([]byte(header+"]}"), append(frames, 0), 2, 2))
	assert.ErrorContains(t, v.frame(), "more than 4096 different sets of components")
}

// playAnything plays the start and the end of whatever opens.
func playAnything(file []byte) {
	recording, err := record.Open(bytes.NewReader(file), int64(len(file)))
	if err != nil {
		return
	}
	p, err := record.NewPlayback(parade, ecs.NewWorld(), recording, nil)
	if err != nil {
		return
	}
	v := &viewer{Playback: p}
	v.SetSpeed(16)
	for i := 0; i < 8 && err == nil; i++ {
		err = v.frame()
	}
	_, last := recording.Ticks()
	_, _ = v.SeekTo(last), v.frame()
}

func FuzzFile(f *testing.F) {
	f.Add(formatOne(f))
	f.Fuzz(func(_ *testing.T, file []byte) { playAnything(file) })
}

// FuzzContent gets past the checksums and the compression.
func FuzzContent(f *testing.F) {
	for n := range 3 {
		header, frames, first, last := open(f, formatOne(f)).BlockContents(n)
		f.Add(header, frames, first, last)
	}
	f.Fuzz(func(_ *testing.T, header, frames []byte, first, last int64) {
		playAnything(record.Forge(header, frames, first, last))
	})
}

// randomFrame is a frame that the format allows and no server would make: ids share places, resources come twice, kinds change.
func randomFrame(random *rand.Rand, h *format.Header, tick int64) *format.Frame {
	f := &format.Frame{Tick: tick}
	ids := []ecs.NetID{1, 2, 1 << 20, 1<<20 + 1, 1<<20 + 70, 2 << 20, 2<<20 + 1, math.MaxUint32}
	for _, id := range ids {
		if random.IntN(4) == 0 {
			continue
		}
		e := &format.Entity{ID: id, Owner: ecs.PeerID(random.IntN(4) << 30), Kind: random.IntN(len(h.Kinds)), Teleported: random.IntN(4) == 0}
		for i, c := range h.Components {
			if random.IntN(3) > 0 {
				continue
			}
			e.Components = append(e.Components, i)
			for range c.Fields {
				number := []int64{random.Int64(), int64(ids[random.IntN(len(ids))]), -1}[random.IntN(3)]
				e.Values = append(e.Values, format.Value{Number: number, Bytes: string(varints(random.Uint64()))})
			}
		}
		f.Entities = append(f.Entities, e)
	}
	for range random.IntN(3) {
		f.Events = append(f.Events, format.Event{Message: random.IntN(len(h.Messages)), Target: ids[random.IntN(len(ids))], Body: "\x80"})
	}
	if random.IntN(20) == 0 {
		f.Events = append(f.Events, format.Event{Message: format.LevelChange})
	}
	return f
}

func TestNonsensePlaysWithoutHarm(t *testing.T) {
	recording := open(t, formatOne(t))
	for seed := range shorttest.Count(uint64(20)) {
		random := rand.New(rand.NewPCG(seed, 1))
		frames := []*format.Frame{randomFrame(random, &recording.Header, 1+random.Int64N(1<<(seed%40)))}
		for i := range 60 {
			frames = append(frames, randomFrame(random, &recording.Header, frames[i].Tick+1+random.Int64N(5)))
		}
		v := watch(t, parade, recording.Rewrite(frames))
		v.play(40, nil)
		require.NoError(t, v.SeekTo(frames[10].Tick))
		v.play(1000, nil)
		require.True(t, v.Ended(), "seed %d", seed)
	}
}
