package webtransport

import (
	"context"
	"syscall/js"

	"github.com/oyako-net/oyako/replication/internal/netutil"
	"github.com/oyako-net/oyako/replication/transport"
	"github.com/oyako-net/oyako/replication/transport/internal/webconn"
)

// How many datagrams the browser holds. With its default of one, a busy page
// loses most of a burst, and each write waits for another process.
const (
	maxUnread = 256
	maxUnsent = 16 // each only until it is stale
)

// browserConn is the [webconn.BlockingConn] over the browser's WebTransport.
type browserConn struct {
	session, reader, writer js.Value
	closeSession            js.Value // the session's close method, as a pagehide listener
	info                    transport.Info

	alive context.Context // its cause is why the session ended
	end   context.CancelCauseFunc
}

func dialBlocking(ctx context.Context, url string, opts *DialOptions) (webconn.BlockingConn, error) {
	settings := map[string]any{"requireUnreliable": true, "congestionControl": "low-latency"}
	if len(opts.CertificateHashes) > 0 {
		var hashes []any
		for _, hash := range opts.CertificateHashes {
			hashes = append(hashes, map[string]any{"algorithm": "sha-256", "value": webconn.BytesToJS(hash[:])})
		}
		settings["serverCertificateHashes"] = hashes
	}
	session, err := webconn.NewObject("WebTransport", url, settings)
	if err != nil {
		return nil, err
	}
	c := &browserConn{session: session, info: connInfo(js.Global().Get("URL").New(url).Get("host").String())}
	c.alive, c.end = context.WithCancelCause(context.Background())
	go func() { c.end(c.awaitEnd()) }()
	c.watchPage()

	if _, err := webconn.Await(ctx, session.Get("ready")); err != nil {
		c.Abort()
		return nil, err
	}
	c.openDatagrams()
	go c.awaitGoodbye()
	return c, nil
}

// watchPage ends the session when its page is closed, left or reloaded. Firefox would keep it open, and answer its keep-alives.
func (c *browserConn) watchPage() {
	// No timer or promise can be awaited by then, but goroutines still run before Go returns to the browser.
	// Ending c.alive wakes those of the [webconn.Conn], which send the goodbye if the game has called Close.
	webconn.On(c.alive, js.Global(), "pagehide", func(js.Value) { c.end(transport.ErrClosed) })

	// A browser may interrupt the scripts of a closing tab, and Go with them. This listener runs no script.
	c.closeSession = c.session.Get("close").Call("bind", c.session, map[string]any{})
	js.Global().Call("addEventListener", "pagehide", c.closeSession)
}

// openDatagrams uses both the older and the newer names of the standard, as browsers differ.
func (c *browserConn) openDatagrams() {
	datagrams := c.session.Get("datagrams")
	datagrams.Set("outgoingMaxAge", webconn.StaleAfter.Milliseconds())
	datagrams.Set("incomingHighWaterMark", maxUnread)
	datagrams.Set("incomingMaxBufferedDatagrams", maxUnread)
	datagrams.Set("outgoingHighWaterMark", maxUnsent)
	datagrams.Set("outgoingMaxBufferedDatagrams", maxUnsent)
	writable := datagrams.Get("writable")
	if writable.IsUndefined() {
		writable = datagrams.Call("createWritable")
	}
	c.writer = writable.Call("getWriter")
	c.reader = datagrams.Get("readable").Call("getReader")
	if size := datagrams.Get("maxDatagramSize"); size.Truthy() {
		c.info.MaxPayload = min(size.Int(), maxPayload)
	}
}

func (c *browserConn) awaitEnd() error {
	closed, err := webconn.Await(context.Background(), c.session.Get("closed"))
	if err != nil {
		return err
	}
	if !closed.Get("closeCode").Equal(js.ValueOf(goodbyeCode)) {
		return errNoGoodbye
	}
	return webconn.GoodbyeError(closed.Get("reason").String())
}

// awaitGoodbye ends the connection once the server has streamed its reason.
func (c *browserConn) awaitGoodbye() {
	first, err := webconn.Await(c.alive, c.session.Get("incomingUnidirectionalStreams").Call("getReader").Call("read"))
	if err != nil || first.Get("done").Bool() {
		return
	}
	reader, reason := first.Get("value").Call("getReader"), make([]byte, transport.MaxReason)
	for length := 0; ; {
		next, err := webconn.Await(c.alive, reader.Call("read"))
		if err != nil {
			return
		}
		done := next.Get("done").Bool()
		if !done {
			length += js.CopyBytesToGo(reason[length:], next.Get("value"))
		}
		if done || length == len(reason) {
			c.end(webconn.GoodbyeError(string(reason[:length])))
			return
		}
	}
}

func (c *browserConn) ReadLoop(deliver func([]byte)) error {
	buffer := make([]byte, transport.DefaultMTU)
	for {
		next, err := webconn.Await(c.alive, c.reader.Call("read"))
		if err != nil || next.Get("done").Bool() {
			<-c.alive.Done()
			return context.Cause(c.alive)
		}
		if datagram, ok := webconn.BytesFromJS(buffer, next.Get("value")); ok {
			deliver(datagram)
		}
	}
}

func (c *browserConn) Write(datagram []byte) {
	_, _ = webconn.Await(c.alive, c.writer.Call("write", webconn.BytesToJS(datagram)))
}

func (c *browserConn) SendGoodbye(reason string) {
	netutil.Sleep(c.alive, goodbyeDelay)
	c.session.Call("close", map[string]any{"closeCode": goodbyeCode, "reason": reason})
}

func (c *browserConn) Abort() {
	c.session.Call("close")
	js.Global().Call("removeEventListener", "pagehide", c.closeSession)
	c.end(transport.ErrClosed)
}

func (c *browserConn) Info() transport.Info { return c.info }
