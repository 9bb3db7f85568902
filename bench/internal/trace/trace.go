package trace

import (
	"fmt"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/bench/internal/csvtrace"
	"github.com/oyako-net/oyako/bench/internal/harness"
	"github.com/oyako-net/oyako/ecs"
)

// longestGap is how many consecutive ticks without rows are played. The rest are left out of every mean.
const longestGap = 64

// Result is what playing a file cost. Its floats are means over the ticks.
type Result struct {
	// Bytes is all that was sent for state, spawns and code tables.
	Bytes float64 `json:"bytes_per_tick"`
	// Exact says that after every tick the client held the file's entities and values, and no others.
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
	// Stride is the step in the file's tick numbers that counts as one tick.
	Stride uint64 `json:"stride"`

	// LeftOut names a game's ClientSimulated components, whose cost only its code can tell.
	LeftOut []string `json:"left_out,omitzero"`
	// CutShort says that a game's recording was measured up to its last whole block.
	CutShort bool `json:"cut_short,omitzero"`
}

// meter plays ticks to one client, and accumulates their Result.
type meter struct {
	Result
	harness                  *harness.Harness
	entityTicks              int   // entities, summed over the ticks
	joinPayload, joinHeaders int64 // bytes sent before the first tick, which do not count
}

// newMeter starts a server, and joins a client whose newest baseline is age ticks old.
func newMeter(game *ecs.Game, age int, result Result) (*meter, error) {
	h, err := harness.New(game, ecs.NewWorld(), 0)
	if err != nil {
		return nil, err
	}
	if err := h.Join(age); err != nil {
		return nil, err
	}
	m := &meter{Result: result, harness: h}
	m.Exact, m.Age = true, age
	m.joinPayload, m.joinHeaders = harness.Sent(h.Server)
	return m, nil
}

// step replicates the server's world once. It notes the first error from compare, under the file's tick number.
func (m *meter) step(tick int64, entities int, compare func() error) error {
	if err := m.harness.Run(1); err != nil {
		return fmt.Errorf("tick %d: %w", tick, err)
	}
	m.Ticks++
	m.entityTicks += entities
	if m.Exact {
		if err := compare(); err != nil {
			m.Exact = false
			m.Mismatch = fmt.Sprintf("tick %d: %v", tick, err)
		}
	}
	return nil
}

// finish computes the means.
func (m *meter) finish() *Result {
	payload, headers := harness.Sent(m.harness.Server)
	payload -= m.joinPayload
	headers -= m.joinHeaders
	ticks := float64(m.Ticks)
	m.Bytes = float64(payload-headers) / ticks
	m.HeaderBytes = float64(headers) / ticks
	m.Entities = float64(m.entityTicks) / ticks
	return &m.Result
}

// PlayCSV plays a trace at hz ticks a second to one client, whose newest
// baseline is age ticks old. It calls progress with 1 after each snapshot.
func PlayCSV(csv *csvtrace.Trace, age, hz int, progress func(snapshots int)) (*Result, error) {
	p, err := newCSVPlayback(csv, age, hz)
	if err != nil {
		return nil, err
	}
	for i, snapshot := range csv.Snapshots {
		if i > 0 {
			last := csv.Snapshots[i-1].Tick
			for n := range min(uint64(snapshot.Tick-last)/p.Stride-1, longestGap) {
				if err := p.play(csvtrace.Snapshot{Tick: last + int64((n+1)*p.Stride)}); err != nil {
					return nil, err
				}
			}
		}
		if err := p.play(snapshot); err != nil {
			return nil, err
		}
		progress(1)
	}
	return p.finish(), nil
}

// stride returns the greatest common divisor of the gaps between ticks, or 1 if there are fewer than two gaps.
func stride(snapshots []csvtrace.Snapshot) uint64 {
	if len(snapshots) < 3 {
		return 1
	}
	var step uint64
	for i, snapshot := range snapshots[1:] {
		for gap := uint64(snapshot.Tick - snapshots[i].Tick); gap != 0; {
			step, gap = gap, step%gap
		}
	}
	return step
}

// csvPlayback writes a trace's snapshots into the server's world.
type csvPlayback struct {
	*meter
	fields []csvtrace.Field
	row    intComponent

	ids     []int64          // of the last snapshot, ascending
	entries []*donburi.Entry // the server's entity for each of ids
}

func newCSVPlayback(csv *csvtrace.Trace, age, hz int) (*csvPlayback, error) {
	game := ecs.NewGame("trace", ecs.TickRate(hz), ecs.SendRate(hz))
	row := declareInts(game, "Row", csv.Fields)
	m, err := newMeter(game, age, Result{Fields: len(csv.Fields), Stride: stride(csv.Snapshots)})
	return &csvPlayback{meter: m, fields: csv.Fields, row: row}, err
}

func (p *csvPlayback) play(snapshot csvtrace.Snapshot) error {
	p.syncEntities(snapshot.IDs)
	for i, e := range p.entries {
		copy(p.row.values(e), snapshot.Values[i*len(p.fields):])
	}
	if len(snapshot.IDs) == 0 {
		p.EmptyTicks++
	}
	return p.step(snapshot.Tick, len(snapshot.IDs), func() error { return p.compare(snapshot) })
}

// syncEntities spawns and despawns, so that the server has an entity for each id.
func (p *csvPlayback) syncEntities(ids []int64) {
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
			entries[i] = p.harness.Server.Spawn(nil, p.row.IComponentType)
			p.Spawns++
		}
	}
	p.ids, p.entries = ids, entries
}

// compare returns an error unless the client's world equals the snapshot.
func (p *csvPlayback) compare(snapshot csvtrace.Snapshot) error {
	client := p.harness.Clients[0]
	for i, id := range snapshot.IDs {
		e, ok := client.Entry(ecs.ID(p.entries[i]))
		if !ok {
			return fmt.Errorf("the client lacks id %d", id)
		}
		for f, got := range p.row.values(e) {
			if want := snapshot.Values[i*len(p.fields)+f]; got != want {
				return fmt.Errorf("id %d has %q = %d, but the client has %d", id, p.fields[f].Name, want, got)
			}
		}
	}
	if client.Entities != len(snapshot.IDs) {
		return fmt.Errorf("there are %d entities, but the client has %d", len(snapshot.IDs), client.Entities)
	}
	return nil
}
