//go:build !js

package chromium

import (
	"context"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"
)

// Start returns the first tab of a browser that can reach only loopback, and that closes when the test ends.
// Without a browser it skips the test, or in CI fails it.
func Start(t *testing.T, extra ...chromedp.ExecAllocatorOption) context.Context {
	var program string
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome"} {
		if program == "" {
			program, _ = exec.LookPath(name)
		}
	}
	if program == "" {
		require.NotEqual(t, "true", os.Getenv("CI"), "CI must have chromium on PATH")
		t.Skip("no chromium on PATH: install it to test in a real browser")
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(program),
		chromedp.WSURLReadTimeout(3*time.Minute),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("enable-unsafe-swiftshader", true), // WebGL without a GPU, for our own pages only
		chromedp.Flag("disable-component-update", true),
		// Parts of the browser's own window are web pages, and loading them takes as long as a test.
		chromedp.Flag("disable-features", "Translate,WebUIOmniboxPopup,WebUIOmniboxAimPopup,WebUIOmniboxFullPopup,InitialWebUI,WebUIReloadButton"),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
	)
	allocator, stop := chromedp.NewExecAllocator(context.Background(), append(options, extra...)...)
	t.Cleanup(stop)
	tab, quit := chromedp.NewContext(allocator)
	t.Cleanup(quit)
	require.NoError(t, chromedp.Do(tab))
	return tab
}
