//go:build !js

package web

import (
	"bytes"
	"context"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/internal/chromium"
	"github.com/oyako-net/oyako/replication/transport"
	"github.com/oyako-net/oyako/replication/transport/internal/conntest"
)

// insecureHost reaches loopback in the test's browser, but its pages are no secure context.
const insecureHost = "lan.test"

func TestChromium(t *testing.T) {
	tab := chromium.Start(t, chromedp.Flag("host-resolver-rules", "MAP "+insecureHost+" 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"))
	l := listen(t, &ListenOptions{Timeout: conntest.WaitLimit})
	blocked := listen(t, behindFirewall(t))
	mux := clientPages(t)
	mux.Handle("/play", l)
	mux.Handle("/blocked", blocked)
	site := serve(t, mux)
	at := func(host string) string { return strings.Replace(site, "127.0.0.1", host, 1) }
	reason := strings.Repeat("é", transport.MaxReason/2)

	join := func(t *testing.T, l *Listener, page, wanted string) transport.Conn {
		require.NoError(t, chromedp.Do(tab, chromedp.Navigate(page)))
		conn := conntest.Accept(t, l)
		require.Equal(t, wanted, conn.Info().Transport)
		for _, size := range []int{1, 1000} {
			conntest.Deliver(t, conn, conn, bytes.Repeat([]byte{0xff}, size))
		}
		return conn
	}

	// A head start of an hour shows that falling back did not wait for it.
	for _, c := range []struct {
		name, page string
		listener   *Listener
		transport  string
	}{
		{"by default", at("localhost") + "?url=/play&headStart=1h", l, WebTransport},
		{"forced", site + "?url=/play&transport=websocket", l, WebSocket},
		{"old browser", site + "?url=/play&headStart=1h&oldBrowser", l, WebSocket},
		{"insecure page", at(insecureHost) + "?url=/play&headStart=1h", l, WebSocket},
		{"UDP blocked", site + "?url=/blocked&headStart=100ms", blocked, WebSocket},
	} {
		t.Run(c.name, func(t *testing.T) {
			require.NoError(t, join(t, c.listener, c.page, c.transport).Close(reason))
			assert.Equal(t, "closed by the other side: "+reason, outcome(tab, t))
		})
	}

	for _, name := range []string{WebTransport, WebSocket} {
		page := site + "?url=/play&transport=" + name
		t.Run(name+"/page says goodbye", func(t *testing.T) {
			conn := join(t, l, page, name)
			conntest.Until(t, "the page to quit", func() bool { return conn.Send([]byte("quit:"+reason)) != nil })
			assert.Equal(t, reason, conntest.AwaitGoodbye(t, conn))
		})
		t.Run(name+"/player leaves the page", func(t *testing.T) {
			conn := join(t, l, page, name)
			require.NoError(t, chromedp.Do(tab, chromedp.Navigate("about:blank")))
			_, err := conntest.AwaitEnd(t, conn)
			assert.NotErrorAs(t, err, new(*transport.GoodbyeError))
		})
		t.Run(name+"/page says goodbye as it is left", func(t *testing.T) {
			conn := join(t, l, page, name)
			require.NoError(t, chromedp.Do(tab, chromedp.Evaluate[chromedp.Void]("window.quitOnPagehide = true"), chromedp.Navigate("about:blank")))
			assert.Equal(t, "page gone", conntest.AwaitGoodbye(t, conn))
		})
		t.Run(name+"/the page is watched only while connected", func(t *testing.T) {
			listeners := func() int {
				count, err := chromedp.Run(tab, chromedp.Evaluate[int]("window.pagehideListeners.size"))
				require.NoError(t, err)
				return count
			}
			conn := join(t, l, page, name)
			assert.Positive(t, listeners())
			require.NoError(t, conn.Close(""))
			conntest.Until(t, "the listener's removal", func() bool { return listeners() == 0 })
		})
	}

	t.Run("another origin is refused", func(t *testing.T) {
		require.NoError(t, chromedp.Do(tab, chromedp.Navigate(at(insecureHost)+"?url="+site+"/play")))
		assert.Contains(t, outcome(tab, t), "refused this page")
	})
}

func TestWasmBuildStaysSmall(t *testing.T) {
	linked := strings.Fields(goWasm(t, "list", "-deps", "."))
	require.Contains(t, linked, "syscall/js")
	for _, heavy := range []string{"github.com/quic-go/quic-go", "net/http", "crypto/tls"} {
		assert.False(t, slices.Contains(linked, heavy), "links %s", heavy)
	}
}

// clientPages builds the wasm client and serves it.
func clientPages(t *testing.T) *http.ServeMux {
	wasm := filepath.Join(t.TempDir(), "client.wasm")
	goWasm(t, "build", "-buildvcs=false", "-o", wasm, "./testdata/client")
	mux := http.NewServeMux()
	for pattern, file := range map[string]string{
		"/{$}":          "testdata/client/index.html",
		"/client.wasm":  wasm,
		"/wasm_exec.js": filepath.Join(goWasm(t, "env", "GOROOT"), "lib", "wasm", "wasm_exec.js"),
	} {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) { http.ServeFile(w, r, file) })
	}
	return mux
}

func goWasm(t *testing.T, args ...string) string {
	var complaints strings.Builder
	command := exec.CommandContext(t.Context(), "go", args...)
	command.Env = append(os.Environ(), "GOOS=js", "GOARCH=wasm")
	command.Stderr = &complaints
	output, err := command.Output()
	require.NoError(t, err, complaints.String())
	return strings.TrimSpace(string(output))
}

func outcome(tab context.Context, t *testing.T) string {
	tab, cancel := context.WithTimeout(tab, conntest.WaitLimit)
	defer cancel()
	text, err := chromedp.Run(tab, chromedp.Evaluate[string]("window.outcome", chromedp.EvalAwaitPromise))
	require.NoError(t, err)
	return text
}
