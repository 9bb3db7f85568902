package plan_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/oyako-net/oyako/internal/ecs/plan"
)

func TestSpawnKeysAreNeverZeroAndTellTheirOrigin(t *testing.T) {
	for n, want := range map[uint32]uint32{0: 0x8000_0000, 5: 0x8000_0005, math.MaxUint32: 0xffff_ffff} {
		assert.Equal(t, want, plan.ClientSpawnKey(n))
		assert.True(t, plan.IsClientSpawnKey(want), "%#x", want)
		assert.False(t, plan.IsPredictedSpawnKey(want), "%#x", want)
	}
	for hash, want := range map[uint64]uint32{0: 1, 0x7fff_fffe: 0x7fff_ffff, 0x7fff_ffff: 1, math.MaxUint64: 4} {
		assert.Equal(t, want, plan.PredictedSpawnKey(hash))
		assert.True(t, plan.IsPredictedSpawnKey(want), "%#x", want)
		assert.False(t, plan.IsClientSpawnKey(want), "%#x", want)
	}
	assert.False(t, plan.IsClientSpawnKey(0))
	assert.False(t, plan.IsPredictedSpawnKey(0))
}

func TestASharedIDSurvivesConfirmation(t *testing.T) {
	assert.EqualValues(t, 9, (&plan.Meta{SpawnKey: 9}).SharedID())
	assert.EqualValues(t, 9, (&plan.Meta{SpawnKey: 9, ID: 4}).SharedID())
	assert.EqualValues(t, 4, (&plan.Meta{ID: 4}).SharedID())
}

func TestAnIndexIsAnIDWithoutItsGeneration(t *testing.T) {
	assert.EqualValues(t, 0xd_ef12, plan.Index(0xabfd_ef12))
}
