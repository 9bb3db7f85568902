//go:build !js

package webtransport

import (
	"io"
	"testing"
	"testing/synctest"

	"github.com/quic-go/quic-go/http3"
	"github.com/quic-go/webtransport-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/replication/transport/internal/conntest"
)

func TestSettingsHoldTheLimitsThatSafariRequires(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		conn, err := listenOnPath(t, nil).dialBare(t)
		require.NoError(t, err)
		client := (&http3.Transport{EnableDatagrams: true}).NewClientConn(conn)
		<-client.ReceivedSettings()

		for name, id := range map[string]uint64{
			"WT_MAX_SESSIONS":             0x14e9cd29,
			"WT_INITIAL_MAX_DATA":         0x2b61,
			"WT_INITIAL_MAX_STREAMS_UNI":  0x2b64,
			"WT_INITIAL_MAX_STREAMS_BIDI": 0x2b65,
		} {
			assert.Positive(t, client.Settings().Other[id], name)
		}
	})
}

// A session's limits apply once both sides have sent some.
func TestGoodbyeReachesAPageWhateverItsLimits(t *testing.T) {
	for name, c := range map[string]struct {
		limits   webtransport.Config
		streamed bool
	}{
		"enough":        {webtransport.Config{MaxIncomingUniStreams: 1, MaxIncomingData: 1000}, true},
		"no stream":     {webtransport.Config{MaxIncomingData: 1000}, false},
		"no bytes":      {webtransport.Config{MaxIncomingUniStreams: 1}, false},
		"too few bytes": {webtransport.Config{MaxIncomingUniStreams: 1, MaxIncomingData: 3}, false},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				p := listenOnPath(t, nil)
				page, err := p.dialPageWithLimits(t, "https://game.example", &c.limits)
				require.NoError(t, err)
				require.NoError(t, conntest.Accept(t, p).Close("kicked"))

				if c.streamed {
					stream, err := page.AcceptUniStream(t.Context())
					require.NoError(t, err)
					reason, err := io.ReadAll(stream)
					require.NoError(t, err)
					assert.Equal(t, "kicked", string(reason))
				}
				_, err = page.AcceptStream(t.Context())
				assert.Equal(t, &webtransport.SessionError{Remote: true, ErrorCode: goodbyeCode, Message: "kicked"}, err)
			})
		})
	}
}
