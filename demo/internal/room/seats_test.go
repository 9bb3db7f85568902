//go:build !js

package room

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/demo/internal/games"
	"github.com/oyako-net/oyako/demo/internal/kit"
	"github.com/oyako-net/oyako/replication"
)

func TestEveryGameGoesOnAfterAReload(t *testing.T) {
	for _, game := range games.All {
		t.Run(game.Name, func(t *testing.T) {
			inRoom(t, game, nil, func(f *fixture) {
				before := f.join("Ann")
				before.input.Down = []kit.Key{"KeyA", "KeyW", kit.MouseLeft}
				f.play(time.Second)
				everyone := f.names()
				f.tell("gone", "Ann")
				_ = before.Close()
				f.play(time.Second)

				after := f.join("Ann")
				after.input.Down = []kit.Key{"KeyD", "KeyS"}
				f.play(reloadWait)
				require.NoError(f, after.err)
				assert.Equal(f, before.ID(), after.ID())
				assert.Equal(f, everyone, f.names())
				assert.Contains(f, strings.Join(after.canvas.Texts, "\n"), "Ann")
				var stats replication.Stats
				require.NoError(f, f.room.Do(func() {
					peer, _ := f.room.Server().Peer(after.ID())
					stats = peer.Stats()
				}))
				assert.Zero(f, stats.Overruled, "the server accepts the new page's moves")
			})
		})
	}
}

func TestLeavingFreesASeatWithoutPausingFootball(t *testing.T) {
	inRoom(t, kit.Games["football"], nil, func(f *fixture) {
		ann, bob := f.join("Ann"), f.join("Bob")
		f.play(3 * time.Second)
		f.tell("leave", "Bob")
		_ = bob.Close()
		for range 20 {
			f.play(40 * time.Millisecond)
			require.EqualValues(f, 1, ann.Speed())
			require.NotContains(f, ann.canvas.Texts, "Get ready")
		}
		assert.Equal(f, 1, f.room.Listing().Players)
	})
}

func TestAPageThatHasGoneKeepsItsSeatOnlyForAReload(t *testing.T) {
	inRoom(t, games.Arena, nil, func(f *fixture) {
		for _, name := range []string{"Closed", "Slow"} {
			_ = f.join(name).Close()
		}
		f.tell("gone", "Closed")
		f.tell("gone", "Slow")
		f.tell("back", "Slow")
		f.play(reloadWait + time.Second)
		assert.NotContains(f, f.names(), "Closed")
		assert.Contains(f, f.names(), "Slow")
	})
}

func TestOnlyItsKeyFreesASeat(t *testing.T) {
	inRoom(t, games.Arena, nil, func(f *fixture) {
		f.join("Ann")
		f.ticket("Bob")
		f.tell("leave", "Eve")
		f.play(time.Second)
		assert.Equal(f, 2, f.room.Listing().Players)
		f.tell("leave", "Bob")
		assert.Equal(f, 1, f.room.Listing().Players, "an unused ticket's seat is freed too")
	})
}

func TestAKeyMustLookLikeASecret(t *testing.T) {
	for header, isValid := range map[string]bool{"": true, keyOf("Ann"): true, "Ann": false, keyOf("Ann") + "0": false} {
		_, err := PlayerKey(http.Header{"Oyako-Player": {header}})
		assert.Equal(t, isValid, err == nil, header)
	}
}
