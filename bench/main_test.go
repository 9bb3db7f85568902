package main

import (
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/bench/internal/crowd"
)

func output(t *testing.T, args ...string) string {
	t.Helper()
	var out strings.Builder
	require.NoError(t, run(args, &out))
	return out.String()
}

func file(t *testing.T, text string) string {
	name := filepath.Join(t.TempDir(), "walk.csv")
	require.NoError(t, os.WriteFile(name, []byte(text), 0o600))
	return name
}

func TestMistakesAreExplained(t *testing.T) {
	for want, args := range map[string][]string{
		`there is no command "race"`:  {"race"},
		"not defined: -fast":          {"-fast"},
		`invalid value "x"`:           {"-seed", "x"},
		"comes before its flags":      {"-json", "trace"},
		"-ticks is 0":                 {"-ticks", "0"},
		"one file, and was given 0":   {"trace"},
		"one file, and was given 2":   {"trace", "a", "b"},
		"-age is 0; make it 1 to 60":  {"trace", "-age", "0", "a"},
		"-hz is 999; make it 1 to 24": {"trace", "a", "-hz", "999"},
		"more than 5 s":               {"trace", "-age", "60", "-hz", "1", "a"},
		"absent.csv":                  {"trace", "absent.csv"},
		"walk.csv: line 3":            {"trace", file(t, "tick,id,x\n0,1,2\n1,1,far\n")},
	} {
		var out strings.Builder
		assert.ErrorContains(t, run(args, &out), want)
		assert.Empty(t, out.String())
	}
}

func TestHelp(t *testing.T) {
	var out strings.Builder
	require.ErrorIs(t, run([]string{"trace", "-h"}, &out), flag.ErrHelp)
	assert.Contains(t, out.String(), "-age")
	assert.Contains(t, output(t, "help"), "trace")
}

func TestTrace(t *testing.T) {
	name := file(t, "Tick;ID;X\r\n0;1;10\r\n1;1;12\r\n3;2;7\r\n")
	var result map[string]any
	require.NoError(t, json.Unmarshal([]byte(output(t, "trace", "-age", "2", name, "-json")), &result))
	assert.Equal(t, true, result["exact"])
	assert.Positive(t, result["bytes_per_tick"])
	assert.Contains(t, output(t, "trace", name), "1 of the ticks have no rows")
}

func TestCrowd(t *testing.T) {
	if testing.Short() {
		t.Skip("warms up every workload")
	}
	few := crowd.AllMoving64
	few.Clients = 2
	report, err := measureCrowd(1, 1, crowd.AllMoving, crowd.TenthMoving, few)
	require.NoError(t, err)
	require.NoError(t, report.measureWorkloads(1, 1, 1, 1000))
	text, err := json.Marshal(report)
	require.NoError(t, err)
	var keys map[string]any
	require.NoError(t, json.Unmarshal(text, &keys))
	const positive = `crowd_bytes crowd10_bytes server_ns server64_ns client_ns interpolated_client_ns frame_ns
		msgpack_server_ns msgpack_client_ns mixed_bytes mixed_msgp_bytes rocks_bytes_per_update town_vs_walkers`
	for _, key := range strings.Fields(positive) {
		assert.Positive(t, keys[key], key)
	}
	assert.Contains(t, keys, "allocs_per_tick")

	var table strings.Builder
	report.print(&table)
	assert.Regexp(t, `\| crowd, Latest +\| +\d,\d{3} \| +28,\d{3} \|`, table.String())
}
