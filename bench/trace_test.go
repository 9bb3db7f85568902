package main

import (
	"io"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTraceTakesAGamesRecording(t *testing.T) {
	const name = "../replication/record/testdata/format1.oyako"
	assert.Regexp(t, `"exact": ?true`, output(t, "trace", "-json", name))
	whole, err := os.ReadFile(name)
	require.NoError(t, err)
	assert.Contains(t, output(t, "trace", file(t, string(whole[:len(whole)/4*3]))), "The recording is cut short")
	whole[len(whole)/2]++
	assert.ErrorContains(t, run([]string{"trace", file(t, string(whole))}, io.Discard), "the recording is damaged in the block of ticks")
}
