package web

import (
	"context"
	"syscall/js"

	"github.com/oyako-net/oyako/replication/transport/internal/browser"
)

// get calls fetch itself, because net/http would add megabytes to the download.
func get(ctx context.Context, url string, _ []byte) (status int, body []byte, err error) {
	request := js.Global().Get("AbortController").New()
	defer request.Call("abort")
	response, err := browser.Await(ctx, js.Global().Call("fetch", url, map[string]any{"signal": request.Get("signal")}))
	if err != nil {
		return 0, nil, err
	}
	content, err := browser.Await(ctx, response.Call("arrayBuffer"))
	if err != nil {
		return 0, nil, err
	}
	body, _ = browser.Read(make([]byte, maxOffer), content) // too long is as good as empty
	return response.Get("status").Int(), body, nil
}
