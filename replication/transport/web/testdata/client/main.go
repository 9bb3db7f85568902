//go:build js

// The client of the browser test echoes datagrams. The page's query holds its
// options, and it reports to the page how its connection ended.
package main

import (
	"context"
	"net/url"
	"strings"
	"syscall/js"
	"time"

	"github.com/oyako-net/oyako/replication/transport/web"
)

func main() {
	js.Global().Call("report", echo().Error())
	select {} // the goodbye may still be on its way
}

func echo() error {
	query, err := url.ParseQuery(strings.TrimPrefix(js.Global().Get("location").Get("search").String(), "?"))
	if err != nil {
		return err
	}
	headStart, _ := time.ParseDuration(query.Get("headStart"))
	conn, err := web.Dial(context.Background(), query.Get("url"), &web.DialOptions{
		Transport: query.Get("transport"),
		HeadStart: headStart,
		Timeout:   time.Minute,
	})
	if err != nil {
		return err
	}
	js.Global().Set("quit", js.FuncOf(func(_ js.Value, args []js.Value) any {
		_ = conn.Send([]byte("last words")) // the goodbye has to wait for this write
		_ = conn.Close(args[0].String())
		return nil
	}))
	for {
		datagram, err := conn.Receive()
		if reason, quit := strings.CutPrefix(string(datagram), "quit:"); quit {
			err = conn.Close(reason)
		} else if datagram != nil {
			err = conn.Send(datagram)
		} else {
			time.Sleep(time.Millisecond)
		}
		if err != nil {
			return err
		}
	}
}
