//go:build !js

package main

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/replication/lobby/lobbypb"
)

// hostedPage is a server and a browser that several subtests share. The lobby lets them open ten rooms in a minute.
type hostedPage struct {
	chromium context.Context
	server   *process
	url      string
	lobby    lobbypb.LobbyClient
}

func hostPage(t *testing.T, flags string) hostedPage {
	chromium, server := startChromium(t), start(t, "-addr 127.0.0.1:0 -open=false "+flags)
	url := server.waitForLine(`http://\S+`)
	return hostedPage{chromium, server, url, lobbypb.NewLobbyClient(http.DefaultClient, url)}
}

func (h hostedPage) open(t *testing.T, query string) tab {
	return openTab(h.chromium, t, h.url+"/"+query)
}

// newRoom opens a public room, and returns its code.
func (h hostedPage) newRoom(t *testing.T, game string) string {
	room, err := h.lobby.CreateRoom(t.Context(), &lobbypb.CreateRoomRequest{Game: game})
	require.NoError(t, err)
	return room.Code
}

// untilSeated waits until the lobby counts that many players in a room. It gives up well before a grace period would end.
func (b tab) untilSeated(code string, players int) {
	b.t.Helper()
	lobby := lobbypb.NewLobbyClient(http.DefaultClient, b.text("location.origin"))
	require.Eventually(b.t, func() bool {
		list, err := lobby.ListRooms(b.t.Context(), &lobbypb.ListRoomsRequest{})
		return err == nil && slices.ContainsFunc(list.Rooms, func(r *lobbypb.Room) bool { return r.Code == code && int(r.Players) == players })
	}, 10*time.Second, 20*time.Millisecond, "%d players in room %s", players, code)
}

func (b tab) untilPhase(phase string) {
	b.t.Helper()
	b.until(`document.body.dataset.phase === %q`, phase)
}

func (b tab) roomCode() string { return b.text(`document.querySelector("#room").textContent`) }

func (b tab) runScript(script string, args ...any) {
	b.t.Helper()
	b.evaluate(fmt.Sprintf(script, args...))
}

// paste replaces a field's text, as the clipboard would.
func (b tab) paste(selector, text string) {
	b.t.Helper()
	b.runScript(`document.querySelector(%q).focus(), document.activeElement.select()`, selector)
	_, err := chromedp.Call(b.ctx, input.InsertText, input.InsertTextParams{Text: text})
	require.NoError(b.t, err)
}

func (b tab) backToLobby() {
	b.t.Helper()
	b.click("#back")
	b.untilPhase("home")
}

func TestTheHomePage(t *testing.T) {
	h := hostPage(t, "-bots=false")
	first, second := h.newRoom(t, "pong"), h.newRoom(t, "platformer")

	t.Run("Play leads to a code or link however it was pasted", func(t *testing.T) {
		b := h.open(t, "?name=Ann")
		for pasted, role := range map[string]string{
			second: "player",
			" " + strings.ToLower(second[:4]+" "+second[4:]) + "\u00a0":   "player",
			"Come to " + h.url + "/?game=platformer&room=" + second + ".": "player",
			h.url + "/?game=platformer&watch=" + second:                   "spectator",
		} {
			b.paste("#code", pasted)
			b.until(`document.querySelector("#play").textContent.endsWith(" room %s")`, second)
			b.click("#play")
			b.untilPhase("playing")
			assert.Equal(t, second, b.roomCode())
			assert.Equal(t, role, b.text("document.body.dataset.role"))
			b.backToLobby()
			b.shows("#play", "Play")
		}
	})

	t.Run("a name is shown as typed, or cut where the page says", func(t *testing.T) {
		const persian, family = "علی\u200cرضا", "👨\u200d👩\u200d👧\u200d👦"
		b := h.open(t, "?room="+first)
		b.shows("#name-hint", "A name has up to 14 characters.")
		for typed, kept := range map[string]string{
			persian + family:          persian + family,
			"Abcdefghijklmnop":        "Abcdefghijklmn",
			strings.Repeat("🙂", 15):   strings.Repeat("🙂", 14),
			strings.Repeat(family, 3): strings.Repeat(family, 2),
			"A\tB":                    "A B",
		} {
			b.paste("#name", typed)
			assert.Equal(t, kept, b.text(`document.querySelector("#name").value`))
			b.paste("#code", first)
			b.click("#play")
			b.until(`label(decodeURIComponent(%q))`, url.PathEscape(kept))
			b.backToLobby()
		}
	})

	t.Run("the room list keeps the focus while it changes", func(t *testing.T) {
		b := h.open(t, "?name=Ann")
		b.until(`window.row = [...document.querySelectorAll("#rooms li")].find((row) => row.textContent.includes(%q))`, first)
		b.runScript(`row.querySelector("button").focus()`)
		added := h.newRoom(t, "arena")
		for _, code := range []string{added, added, first} { // the new room is now the fullest, and so comes first
			_, err := h.lobby.JoinRoom(t.Context(), &lobbypb.JoinRoomRequest{Code: code})
			require.NoError(t, err)
		}
		b.until(`row.textContent.includes("1 of 16") && document.querySelector("#rooms").textContent.includes(%q)`, added)
		b.do(chromedp.KeyEvent(kb.Enter))
		b.untilPhase("playing")
		assert.Equal(t, first, b.roomCode())
	})

	t.Run("the inspector's link leads to the room", func(t *testing.T) {
		b := h.open(t, "?room="+second)
		b.click("#play")
		b.untilPhase("playing")
		b.do(chromedp.Navigate(b.text(`document.querySelector("#share .inspector").href`)))
		b.shows("#title", "platformer "+second)
	})
}
