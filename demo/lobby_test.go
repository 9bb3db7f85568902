//go:build !js

package main

import (
	"net/http"
	"runtime"
	"syscall"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func (b tab) text(expression string) string {
	b.t.Helper()
	s, err := chromedp.Run(b.ctx, chromedp.Evaluate[string](expression))
	require.NoError(b.t, err)
	return s
}

func TestLinksLeadToAPrivateRoom(t *testing.T) {
	chromium, server := startChromium(t), start(t, "-addr 127.0.0.1:0 -open=false -bots=false")
	host := openTab(chromium, t, server.waitForLine(`http://\S+`)+"/?game=pong&name=Ann")
	host.click("#private")
	host.until(`label("Ann")`)

	guest := openTab(chromium, t, host.text(`document.querySelector("#invite").href`)+"&name=Bob")
	guest.click("#play")
	host.until(`label("Bob")`)

	watcher := openTab(chromium, t, host.text(`document.querySelector("#spectate").href`)+"&name=Eve")
	watcher.do(chromedp.SendKeys(chromedp.CSS("#code"), "nonsense\r"))
	watcher.shows("#error", "There is no room with that code; it may have closed.")
	watcher.do(chromedp.Reload())
	watcher.shows("#play", "Watch room "+host.text(`document.querySelector("#room").textContent`))
	watcher.click("#play")
	watcher.until(`label("Ann") && label("Bob") && !label("Eve")`)
}

func TestAListedRoomIsJoinedAndItsRecordingReplayed(t *testing.T) {
	flags := "-addr 127.0.0.1:0 -open=false -record " + t.TempDir()
	chromium, server := startChromium(t), start(t, flags)
	url := server.waitForLine(`http://\S+`)
	first := openTab(chromium, t, url+"/?name=<b>Ann</b>")
	first.click("#create")
	second := openTab(chromium, t, url+"/?game=pong&name=Bob")
	second.shows("#rooms span", "<b>Ann</b>'s room")
	second.click("#rooms button")
	first.until(`label("Bob")`)
	second.until(`label("Bob") && document.querySelector("#rtt b").textContent`)
	for _, b := range []tab{first, second} {
		b.do(chromedp.Navigate("about:blank"))
	}
	server.interrupt()

	viewer := openTab(chromium, t, start(t, flags).waitForLine(`http://\S+`))
	viewer.click("#rooms a")
	viewer.until(`label("<b>Ann</b>") && label("Bob")`)
	viewer.click("#pause")
	viewer.text(`position.value = 0, position.dispatchEvent(new Event("input")), ""`)
	viewer.until(`painted.length && !label("Bob")`)
}

func status(t *testing.T, url, host string) int {
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
	require.NoError(t, err)
	request.Host = host
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	require.NoError(t, response.Body.Close())
	return response.StatusCode
}

func TestSIGTERMLetsAMatchEnd(t *testing.T) {
	if testing.Short() {
		t.Skip("it builds the browser's client")
	}
	server := start(t, "-addr 127.0.0.1:0 -open=false")
	url := server.waitForLine(`http://\S+`)
	bots := start(t, "bots -n 1 -addr "+url)
	server.waitForLine("joined .* over=udp")
	for _, path := range []string{"/healthz", "/readyz", "/metrics", "/debug/oyako/"} {
		assert.Equal(t, http.StatusOK, status(t, url+path, ""), path)
	}
	assert.Equal(t, http.StatusForbidden, status(t, url+"/debug/oyako/", "game.example"))

	require.NoError(t, server.Process.Signal(syscall.SIGTERM))
	server.waitForLine("Draining")
	for status(t, url+"/readyz", "") == http.StatusOK { // it says so just before it begins
		runtime.Gosched()
	}
	assert.Equal(t, http.StatusServiceUnavailable, status(t, url+"/readyz", ""))
	_, err := demo(t, "bots -n 1 -addr "+url)
	assert.ErrorContains(t, err, "shutting down")
	assert.Equal(t, http.StatusOK, status(t, url+"/healthz", ""))

	bots.interrupt()
	server.waitForLine("left .* the player has left")
	assert.NoError(t, server.Wait())
}
