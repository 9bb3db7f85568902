package plantest

import (
	"fmt"
	"hash/maphash"
	"slices"
	"strings"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/internal/codec/schema"
	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// State describes a side's replicated entities as the wire codec would send them, so independently of package record.
// For a client it is the newest that it has been sent. Of what clients simulate, it has only the names.
func State(side ecs.Side) string {
	inst := plan.InstanceOf(side)
	env := schema.Env{ToWire: func(local uint64) uint32 {
		if e, ok := plan.Entry(inst.World, donburi.Entity(local)); ok {
			return uint32(ecs.ID(e))
		}
		return 0
	}}
	var lines []string
	for e := range ecs.All(inst.World, plan.MetaType) {
		m := plan.MetaOf(e)
		line := fmt.Appendf(nil, "%d %q of %d:", m.ID, m.Kind.Name, m.Owner)
		for _, spec := range m.Kind.Specs {
			if !plan.Observer.Receives(spec.Audience) || !e.HasComponent(spec.Type) {
				continue
			}
			line = append(line, " "+spec.Name...)
			if spec.Authority != plan.ClientSimulated {
				value, row := spec.NewValue(), spec.ToObservers.NewRow()
				spec.Copy(value, spec.ValueIn(e))
				inst.Driver.Confirmed(m, spec, value)
				spec.ToObservers.Capture(&env, value, row)
				line = fmt.Appendf(line, "%x%q", row.Lanes, row.Blobs)
			}
		}
		lines = append(lines, string(line))
	}
	slices.Sort(lines)
	return strings.Join(lines, "\n")
}

var seed = maphash.MakeSeed()

// Digest returns a hash of State. Digests are comparable only within one process.
func Digest(side ecs.Side) uint64 {
	return maphash.String(seed, State(side))
}
