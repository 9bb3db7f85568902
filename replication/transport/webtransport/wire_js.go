package webtransport

import (
	"context"
	"syscall/js"
	"time"

	"github.com/oyako-net/oyako/replication/transport"
	"github.com/oyako-net/oyako/replication/transport/internal/browser"
	"github.com/oyako-net/oyako/replication/transport/internal/link"
)

// How many datagrams the browser holds. With its default of one, a busy page
// loses most of a burst, and each write waits for another process.
const (
	maxUnread = 256
	maxUnsent = 16 // each only until it is stale
)

// browserWire is the [link.Wire] over the browser's WebTransport.
type browserWire struct {
	session, reader, writer js.Value
	info                    transport.Info

	alive context.Context // its cause is why the session ended
	end   context.CancelCauseFunc
}

func dialWire(ctx context.Context, url string, opts *DialOptions) (link.Wire, error) {
	settings := map[string]any{"requireUnreliable": true, "congestionControl": "low-latency"}
	if len(opts.CertificateHashes) > 0 {
		var hashes []any
		for _, hash := range opts.CertificateHashes {
			hashes = append(hashes, map[string]any{"algorithm": "sha-256", "value": browser.Array(hash[:])})
		}
		settings["serverCertificateHashes"] = hashes
	}
	session, err := browser.New("WebTransport", url, settings)
	if err != nil {
		return nil, err
	}
	w := &browserWire{session: session, info: describe(js.Global().Get("URL").New(url).Get("host").String())}
	w.alive, w.end = context.WithCancelCause(context.Background())
	go func() { w.end(w.awaitEnd()) }()

	if _, err := browser.Await(ctx, session.Get("ready")); err != nil {
		w.Abort()
		return nil, err
	}
	w.openDatagrams()
	go w.awaitGoodbye()
	return w, nil
}

// openDatagrams uses both the older and the newer names of the standard, as browsers differ.
func (w *browserWire) openDatagrams() {
	datagrams := w.session.Get("datagrams")
	datagrams.Set("outgoingMaxAge", link.StaleAfter.Milliseconds())
	datagrams.Set("incomingHighWaterMark", maxUnread)
	datagrams.Set("incomingMaxBufferedDatagrams", maxUnread)
	datagrams.Set("outgoingHighWaterMark", maxUnsent)
	datagrams.Set("outgoingMaxBufferedDatagrams", maxUnsent)
	writable := datagrams.Get("writable")
	if writable.IsUndefined() {
		writable = datagrams.Call("createWritable")
	}
	w.writer = writable.Call("getWriter")
	w.reader = datagrams.Get("readable").Call("getReader")
	if size := datagrams.Get("maxDatagramSize"); size.Truthy() {
		w.info.MaxPayload = min(size.Int(), maxPayload)
	}
}

func (w *browserWire) awaitEnd() error {
	closed, err := browser.Await(context.Background(), w.session.Get("closed"))
	if err != nil {
		return err
	}
	if !closed.Get("closeCode").Equal(js.ValueOf(goodbyeCode)) {
		return errNoGoodbye
	}
	return link.Goodbye(closed.Get("reason").String())
}

// awaitGoodbye ends the wire once the server has streamed its reason.
func (w *browserWire) awaitGoodbye() {
	first, err := browser.Await(w.alive, w.session.Get("incomingUnidirectionalStreams").Call("getReader").Call("read"))
	if err != nil || first.Get("done").Bool() {
		return
	}
	reader, reason := first.Get("value").Call("getReader"), make([]byte, transport.MaxReason)
	for length := 0; ; {
		next, err := browser.Await(w.alive, reader.Call("read"))
		if err != nil {
			return
		}
		done := next.Get("done").Bool()
		if !done {
			length += js.CopyBytesToGo(reason[length:], next.Get("value"))
		}
		if done || length == len(reason) {
			w.end(link.Goodbye(string(reason[:length])))
			return
		}
	}
}

func (w *browserWire) Run(deliver func([]byte)) error {
	buffer := make([]byte, transport.DefaultMTU)
	for {
		next, err := browser.Await(w.alive, w.reader.Call("read"))
		if err != nil || next.Get("done").Bool() {
			<-w.alive.Done()
			return context.Cause(w.alive)
		}
		if datagram, ok := browser.Read(buffer, next.Get("value")); ok {
			deliver(datagram)
		}
	}
}

func (w *browserWire) Write(datagram []byte) {
	_, _ = browser.Await(w.alive, w.writer.Call("write", browser.Array(datagram)))
}

func (w *browserWire) Goodbye(reason string) {
	time.Sleep(goodbyeDelay)
	w.session.Call("close", map[string]any{"closeCode": goodbyeCode, "reason": reason})
}

func (w *browserWire) Abort() {
	w.session.Call("close")
	w.end(transport.ErrClosed)
}

func (w *browserWire) Info() transport.Info { return w.info }
