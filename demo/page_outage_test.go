//go:build unix

package main

import (
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestThePageTellsOfALostServerAndRecovers(t *testing.T) {
	const retrying, noRooms = "The server cannot be reached. Trying again…", "No rooms are open. Play opens one."
	h := hostPage(t, "-bots=false")
	b := h.open(t, "?game=pong&name=Ann")
	b.click("#private")
	b.untilPhase("playing")
	b.backToLobby()
	b.shows("#rooms-note", noRooms)

	h.server.interrupt()
	b.shows("#rooms-note", retrying)
	b.click("#play")
	b.shows("#error", "The server cannot be reached. Is it still running?")
	server := start(t, "-open=false -bots=false -addr "+strings.TrimPrefix(h.url, "http://"))
	b.shows("#rooms-note", noRooms)
	b.shows("#error", "")

	require.NoError(t, server.Process.Signal(syscall.SIGSTOP))
	b.click("#play")
	b.shows("#why", retrying)
	require.NoError(t, server.Process.Signal(syscall.SIGCONT))
	b.untilPhase("playing")
}
