package web

import (
	"context"
	"syscall/js"

	"github.com/oyako-net/oyako/replication/transport/internal/webconn"
)

// httpGet calls fetch itself, because net/http would add megabytes to the download.
func httpGet(ctx context.Context, url string, _ []byte) (status int, body []byte, err error) {
	request := js.Global().Get("AbortController").New()
	defer request.Call("abort")
	response, err := webconn.Await(ctx, js.Global().Call("fetch", url, map[string]any{"signal": request.Get("signal")}))
	if err != nil {
		return 0, nil, err
	}
	content, err := webconn.Await(ctx, response.Call("arrayBuffer"))
	if err != nil {
		return 0, nil, err
	}
	body, _ = webconn.BytesFromJS(make([]byte, maxDiscoverySize), content) // too long is as good as empty
	return response.Get("status").Int(), body, nil
}
