package feel

import (
	"bytes"
	"encoding/json"
	"io"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEachTechniqueMovesItsFigure(t *testing.T) {
	if testing.Short() {
		t.Skip("it plays for some virtual minutes")
	}
	short := trial{seed: 7, length: 20 * time.Second}
	metrics, modes := short.metrics(), short.modes()
	for _, f := range metrics {
		switch f.key {
		case "input_delay_ticks", "late_inputs", "backward_frames", "worst_step_ratio", "contact_own_p99", "contact_ball_p99", "contact_rival_p99":
			assert.Less(t, f.on, f.off, f.key)
		case "hit_agreement", "display_delay_ms", "input_lead_ticks":
			assert.Greater(t, f.on, f.off, f.key)
		}
	}

	var out bytes.Buffer
	var printed map[string]any
	require.NoError(t, printJSON(&out, metrics, modes))
	require.NoError(t, json.Unmarshal(out.Bytes(), &printed))
	out.Reset()
	require.NoError(t, printTables(&out, metrics, modes))
	for _, f := range metrics {
		assert.Equal(t, f.on, printed[f.key])
		assert.Contains(t, out.String(), f.key)
	}
}

func TestBadArgumentsAreNamed(t *testing.T) {
	assert.ErrorContains(t, Run([]string{"-seed", "x"}, io.Discard), "-seed")
	assert.ErrorContains(t, Run([]string{"fast"}, io.Discard), `"fast"`)
}
