//go:build js

package main

import (
	"context"
	"syscall/js"

	"github.com/oyako-net/oyako/demo/internal/session"
	"github.com/oyako-net/oyako/replication/transport"
	"github.com/oyako-net/oyako/replication/transport/web"
)

// dialer reaches the room's node, and asks the page for a ticket whenever a session is to begin.
func dialer(options js.Value) session.Dial {
	url, dialOptions := options.Get("url").String(), &web.DialOptions{Transport: options.Get("transport").String()}
	return func(newSession bool) (transport.Conn, string, error) {
		conn, err := web.Dial(context.Background(), url, dialOptions)
		if err != nil || !newSession {
			return conn, "", err
		}
		answer := await(options.Call("ticket"))
		if why := answer.Get("why"); why.Truthy() {
			_ = conn.Close("")
			return nil, "", session.Refusal(why.String())
		}
		return conn, answer.Get("token").String(), nil
	}
}

// await waits for a promise that is never rejected.
func await(promise js.Value) js.Value {
	result := make(chan js.Value, 1)
	then := js.FuncOf(func(_ js.Value, args []js.Value) any {
		result <- args[0]
		return nil
	})
	defer then.Release()
	promise.Call("then", then)
	return <-result
}
