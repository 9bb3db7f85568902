// Package trace replays a recording through a real server and client, and counts the bytes.
package trace

import (
	"fmt"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/bench/internal/recording"
	"github.com/oyako-net/oyako/bench/internal/rig"
	"github.com/oyako-net/oyako/ecs"
)

// longestGap is how many ticks without rows are played in a row. The rest are left out of every mean.
const longestGap = 64

// Result is what a replay cost. Its fractions are means over the ticks.
type Result struct {
	// Bytes is all that was sent for state, spawns and code tables.
	Bytes float64 `json:"bytes_per_tick"`
	// Exact says that after every tick the client held the recording's entities and values, and no others.
	Exact bool `json:"exact"`
	// Mismatch describes the first difference.
	Mismatch string `json:"mismatch,omitzero"`

	HeaderBytes float64 `json:"header_bytes_per_tick"`
	Entities    float64 `json:"entities"`
	Fields      int     `json:"fields"`
	Spawns      int     `json:"spawns"`
	Age         int     `json:"age"`
	Ticks       int     `json:"ticks"`
	EmptyTicks  int     `json:"empty_ticks"`
	// Stride is how far the file's numbers go up in one tick.
	Stride uint64 `json:"stride"`

	// LeftOut names a game's ClientSimulated components, whose cost only its code can tell.
	LeftOut []string `json:"left_out,omitzero"`
	// CutShort says that a game's recording was measured up to its last whole block.
	CutShort bool `json:"cut_short,omitzero"`
}

// Replay plays a recording at hz ticks a second to one client, whose newest
// baseline is age ticks old. It calls progress with 1 after each frame.
func Replay(rec *recording.Recording, age, hz int, progress func(frames int)) (*Result, error) {
	game := ecs.NewGame("trace", ecs.TickRate(hz), ecs.SendRate(hz))
	p := &player{
		fields: rec.Fields, row: declare(game, "Row", rec.Fields),
		Result: Result{Exact: true, Fields: len(rec.Fields), Age: age, Stride: stride(rec.Frames)},
	}
	var err error
	if p.rig, err = rig.New(game, ecs.NewWorld(), 0); err != nil {
		return nil, err
	}
	if err := p.rig.Join(age); err != nil {
		return nil, err
	}
	joinPayload, joinHeaders := rig.Sent(p.rig.Server)
	for i, frame := range rec.Frames {
		if i > 0 {
			last := rec.Frames[i-1].Tick
			for n := range min(uint64(frame.Tick-last)/p.Stride-1, longestGap) {
				if err := p.play(recording.Frame{Tick: last + int64((n+1)*p.Stride)}); err != nil {
					return nil, err
				}
			}
		}
		if err := p.play(frame); err != nil {
			return nil, err
		}
		progress(1)
	}
	payload, headers := rig.Sent(p.rig.Server)
	p.average(payload-joinPayload, headers-joinHeaders, p.rows)
	return &p.Result, nil
}

func (r *Result) average(payload, headers int64, rows int) {
	ticks := float64(r.Ticks)
	r.Bytes, r.HeaderBytes, r.Entities = float64(payload-headers)/ticks, float64(headers)/ticks, float64(rows)/ticks
}

// stride returns the greatest step that divides every gap between frames, once there are two gaps to go by.
func stride(frames []recording.Frame) uint64 {
	if len(frames) < 3 {
		return 1
	}
	var step uint64
	for i, frame := range frames[1:] {
		for gap := uint64(frame.Tick - frames[i].Tick); gap != 0; {
			step, gap = gap, step%gap
		}
	}
	return step
}

type player struct {
	Result
	rig    *rig.Rig
	fields []recording.Field
	row    component
	rows   int

	ids     []int64 // of the last frame
	entries []*donburi.Entry
}

func (p *player) play(frame recording.Frame) error {
	p.cast(frame.IDs)
	for i, e := range p.entries {
		copy(p.row.values(e), frame.Values[i*len(p.fields):])
	}
	if err := p.rig.Run(1); err != nil {
		return fmt.Errorf("tick %d: %w", frame.Tick, err)
	}
	if p.Ticks, p.rows = p.Ticks+1, p.rows+len(frame.IDs); len(frame.IDs) == 0 {
		p.EmptyTicks++
	}
	if p.Exact {
		if err := p.compare(frame); err != nil {
			p.Exact, p.Mismatch = false, fmt.Sprintf("tick %d: %v", frame.Tick, err)
		}
	}
	return nil
}

// cast spawns and despawns, so that the server has an entity for each id.
func (p *player) cast(ids []int64) {
	entries, i := make([]*donburi.Entry, len(ids)), 0
	for old, id := range p.ids {
		for i < len(ids) && ids[i] < id {
			i++
		}
		if i < len(ids) && ids[i] == id {
			entries[i] = p.entries[old]
		} else {
			p.entries[old].Remove()
		}
	}
	for i := range entries {
		if entries[i] == nil {
			entries[i] = p.rig.Server.Spawn(nil, p.row.IComponentType)
			p.Spawns++
		}
	}
	p.ids, p.entries = ids, entries
}

// compare holds the client's world against the file's own values.
func (p *player) compare(frame recording.Frame) error {
	client := p.rig.Clients[0]
	for i, id := range frame.IDs {
		e, ok := client.Entry(ecs.ID(p.entries[i]))
		if !ok {
			return fmt.Errorf("the client lacks id %d", id)
		}
		for f, got := range p.row.values(e) {
			if want := frame.Values[i*len(p.fields)+f]; got != want {
				return fmt.Errorf("id %d has %q = %d, but the client has %d", id, p.fields[f].Name, want, got)
			}
		}
	}
	if client.Entities != len(frame.IDs) {
		return fmt.Errorf("there are %d entities, but the client has %d", len(frame.IDs), client.Entities)
	}
	return nil
}
