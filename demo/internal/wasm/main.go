//go:build js

package main

import (
	"encoding/binary"
	"strings"
	"syscall/js"
	"time"

	"github.com/oyako-net/oyako/demo/internal/games"
	"github.com/oyako-net/oyako/demo/internal/kit"
	"github.com/oyako-net/oyako/demo/internal/session"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/netsim"
)

// page holds the state behind the methods of the JavaScript object oyako.
type page struct {
	session *session.Manager
	replay  *replay // shown in place of the session, unless it is nil
	canvas  kit.Canvas
	last    time.Duration // the page's clock at the last frame
	scene   []float32     // scratch
	bytes   []byte        // scratch
}

func main() {
	p, exports := &page{}, map[string]any{}
	for name, method := range map[string]func(js.Value) any{
		"replay": p.startReplay, "controlReplay": p.controlReplay,
		"join": p.join, "leave": p.leave, "applySettings": p.applySettings,
		"frame": p.frame, "status": p.status,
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
	p.session = session.New(game, dialer(options))
	p.session.Inspected = options.Get("inspected").Bool()
	return ""
}

func (p *page) leave(js.Value) any {
	p.replay = nil
	if p.session != nil {
		p.session.Leave()
	}
	return nil
}

func (p *page) applySettings(panel js.Value) any {
	settings := session.Settings{Ghosts: panel.Get("ghosts").Bool(), Conditions: netsim.Conditions{
		RTT: milliseconds(panel.Get("latency")), Jitter: milliseconds(panel.Get("jitter")), Loss: panel.Get("loss").Float() / 100,
	}}
	settings.InputDelay.Min = panel.Get("delay").Int()
	for name, technique := range kit.Techniques {
		if !panel.Get(name).Bool() {
			settings.Disabled |= technique
		}
	}
	if err := p.session.Apply(settings); err != nil {
		return err.Error()
	}
	return ""
}

func (p *page) frame(f js.Value) any {
	now := max(milliseconds(f.Get("time")), p.last)
	in := kit.Input{
		Down: keys(f.Get("down")), JustPressed: keys(f.Get("justPressed")), Mouse: p.canvas.ToWorld(vec(f, "x", "y")),
		Look: vec(f, "lookX", "lookY"), Touch: f.Get("touch").Bool(), Stick: vec(f, "stickX", "stickY"), Aim: vec(f, "aimX", "aimY"),
	}
	p.canvas.Begin(vec(f, "width", "height"), float32((now - p.last).Seconds()))
	p.last = now
	if at := time.Unix(0, 0).Add(now); p.replay != nil {
		p.replay.frame(at, &p.canvas)
	} else {
		p.session.Frame(at, &in, &p.canvas)
	}

	texts := make([]any, len(p.canvas.Texts))
	for i, text := range p.canvas.Texts {
		texts[i] = text
	}
	p.scene = p.canvas.Scene.AppendTo(p.scene[:0])
	return map[string]any{"ops": p.toPage(p.canvas.Ops), "texts": texts, "scene": p.toPage(p.scene)}
}

// toPage returns the bytes of some floats, as a Uint8Array.
func (p *page) toPage(floats []float32) js.Value {
	p.bytes, _ = binary.Append(p.bytes[:0], binary.LittleEndian, floats) // floats have a fixed size
	array := js.Global().Get("Uint8Array").New(len(p.bytes))
	js.CopyBytesToJS(array, p.bytes)
	return array
}

func (p *page) status(js.Value) any {
	var s replication.Stats
	if p.session.Client != nil {
		s = p.session.Client.Stats()
	}
	return map[string]any{
		"phase": string(p.session.Phase), "why": p.session.Why, "transport": s.Transport, "rtt": s.RTT.Seconds() * 1000,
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
