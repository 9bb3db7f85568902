package soak

import (
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/replication"
)

func TestEveryClientStaysRight(t *testing.T) {
	length := 10 * time.Minute
	if testing.Short() {
		length = 4 * time.Minute
	}
	s := newSoak(Options{Seed: 1, Length: length, Progress: func(time.Duration) {}})
	require.NoError(t, s.run())
	for what, n := range map[string]int{
		"checks": s.Checks, "leaves": s.Leaves, "resumes": s.Resumes, "handovers": s.Handovers, "shots": s.Shots, "messages": s.Messages,
		"sightings": s.ViewEntries, "replays": s.Replays, "saves": s.Saves, "returns": s.Returns, "pauses": s.Pauses,
	} {
		assert.Positive(t, n, what)
	}
}

func TestALostLetterIsNoticed(t *testing.T) {
	var s *soak
	s = newSoak(Options{Seed: 1, Length: 5 * time.Minute, Progress: func(time.Duration) { s.players[0].down.sent++ }})
	assert.ErrorContains(t, s.run(), "letter")
}

func TestAWrongViewIsNoticed(t *testing.T) {
	for name, sees := range map[string]bool{"in its world is true": true, "in its world is false": false} {
		var s *soak
		s = newSoak(Options{Seed: 1, Length: time.Hour, Progress: func(time.Duration) {
			s.Server.SetView(func(*replication.Peer, *donburi.Entry) bool { return sees })
		}})
		assert.ErrorContains(t, s.run(), name)
	}
}

func TestOnlyLateGrowthIsALeak(t *testing.T) {
	assert.NoError(t, (&Heap{KB: []int{100, 900, 1000, 1010, 990, 1050, 1000, 1020}}).checkGrowth())
	assert.ErrorContains(t, (&Heap{KB: []int{100, 200, 300, 400, 500, 600, 700, 800}}).checkGrowth(), "grown by 600 kB")
	assert.ErrorContains(t, (&Heap{KB: []int{100}}).checkGrowth(), "too few")
}

func TestASmallLeakIsFoundBesideLargeSwings(t *testing.T) {
	defer profile()()
	var (
		h      Heap
		leaked []*[64]byte
	)
	for i := range 6 {
		tables := make([]byte, (4-i%3)<<20)
		for range 1000 {
			leaked = append(leaked, new([64]byte))
		}
		h.sample()
		runtime.KeepAlive(tables)
	}
	assert.ErrorContains(t, h.checkGrowth(), "the memory from soak/soak_test.go")
	assert.Zero(t, h.GrowthKB)
	runtime.KeepAlive(leaked)
}
