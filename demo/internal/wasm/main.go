//go:build js

// Wasm is the demo's client in the browser. It gives the page the object oyako, which client.d.ts describes.
package main

import (
	"encoding/binary"
	"strings"
	"syscall/js"
	"time"

	"github.com/oyako-net/oyako/demo/internal/games"
	"github.com/oyako-net/oyako/demo/internal/kit"
	"github.com/oyako-net/oyako/demo/internal/seat"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/netsim"
)

type page struct {
	seat   *seat.Seat
	replay *replay // shown in place of the seat, unless it is nil
	canvas kit.Canvas
	last   time.Duration // the page's clock at the last frame
	bytes  []byte
}

func main() {
	p, exports := &page{}, map[string]any{}
	for name, method := range map[string]func(js.Value) any{
		"replay": p.startReplay, "steer": p.steer, "join": p.join, "leave": p.leave, "teach": p.teach, "frame": p.frame, "status": p.status,
	} {
		exports[name] = js.FuncOf(func(_ js.Value, args []js.Value) any { return method(append(args, js.Undefined())[0]) })
	}
	js.Global().Set("oyako", exports)
	select {}
}

func (p *page) join(options js.Value) any {
	game, err := games.Find(options.Get("game").String())
	if err != nil {
		return err.Error()
	}
	p.leave(js.Undefined())
	p.seat = seat.New(game, dialer(options))
	p.seat.Inspected = options.Get("inspected").Bool()
	return ""
}

func (p *page) leave(js.Value) any {
	if p.replay = nil; p.seat != nil {
		p.seat.Leave()
	}
	return nil
}

func (p *page) teach(panel js.Value) any {
	l := seat.Lesson{Ghosts: panel.Get("ghosts").Bool(), Conditions: netsim.Conditions{
		RTT: milliseconds(panel.Get("latency")), Jitter: milliseconds(panel.Get("jitter")), Loss: panel.Get("loss").Float() / 100,
	}}
	for name, technique := range map[string]replication.Technique{
		"prediction": replication.Prediction, "interpolation": replication.Interpolation, "compensation": replication.LagCompensation,
	} {
		if !panel.Get(name).Bool() {
			l.Off |= technique
		}
	}
	if err := p.seat.Teach(l); err != nil {
		return err.Error()
	}
	return ""
}

func (p *page) frame(f js.Value) any {
	now := max(milliseconds(f.Get("time")), p.last)
	in := kit.Input{Down: keys(f.Get("down")), Struck: keys(f.Get("struck")), Mouse: p.canvas.ToWorld(vec(f, "x", "y"))}
	p.canvas.Begin(vec(f, "width", "height"), float32((now - p.last).Seconds()))
	p.last = now
	if at := time.Unix(0, 0).Add(now); p.replay != nil {
		p.replay.frame(at, &p.canvas)
	} else {
		p.seat.Frame(at, &in, &p.canvas)
	}

	p.bytes, _ = binary.Append(p.bytes[:0], binary.LittleEndian, p.canvas.Ops) // floats have a fixed size
	ops, texts := js.Global().Get("Uint8Array").New(len(p.bytes)), make([]any, len(p.canvas.Texts))
	js.CopyBytesToJS(ops, p.bytes)
	for i, text := range p.canvas.Texts {
		texts[i] = text
	}
	return map[string]any{"ops": ops, "texts": texts}
}

func (p *page) status(js.Value) any {
	var s replication.Stats
	if p.seat.Client != nil {
		s = p.seat.Client.Stats()
	}
	return map[string]any{
		"phase": string(p.seat.Phase), "why": p.seat.Why, "transport": s.Transport, "rtt": s.RTT.Seconds() * 1000,
		"received": s.Received.Bytes, "sent": s.Sent.Bytes, "corrections": s.Corrections,
	}
}

func milliseconds(v js.Value) time.Duration {
	return time.Duration(v.Float() * float64(time.Millisecond))
}

func vec(v js.Value, x, y string) kit.Vec {
	return kit.V(float32(v.Get(x).Float()), float32(v.Get(y).Float()))
}

func keys(names js.Value) (all []kit.Key) {
	for name := range strings.FieldsSeq(names.String()) {
		all = append(all, kit.Key(name))
	}
	return all
}
