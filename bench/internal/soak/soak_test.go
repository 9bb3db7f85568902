package soak

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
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
	} {
		assert.Positive(t, n, what)
	}
}

func TestALostLetterIsNoticed(t *testing.T) {
	var s *soak
	s = newSoak(Options{Seed: 1, Length: 5 * time.Minute, Progress: func(time.Duration) { s.players[0].down.sent++ }})
	assert.ErrorContains(t, s.run(), "letter")
}

func TestOnlyLateGrowthIsALeak(t *testing.T) {
	assert.NoError(t, (&Heap{KB: []int{100, 900, 1000, 1010, 990, 1050, 1000, 1020}}).judge())
	assert.ErrorContains(t, (&Heap{KB: []int{100, 200, 300, 400, 500, 600, 700, 800}}).judge(), "grown by 300 kB")
	assert.ErrorContains(t, (&Heap{KB: []int{100}}).judge(), "too few")
}
