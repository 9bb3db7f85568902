package uplink

import (
	"github.com/oyako-net/oyako/internal/codec/bitio"
	"github.com/oyako-net/oyako/internal/codec/delta"
	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/replication/internal/link"
)

// eachSpawnValue visits the ClientAuthoritative components that a kind starts with. The spawn values
// of an entity that a client spawns are a record for each of them, with no baseline.
func eachSpawnValue(p *plan.Plan, kind *plan.Kind, do func(*plan.ComponentSpec, *delta.Format)) {
	for _, spec := range kind.Specs {
		for _, c := range kind.Has {
			if p.Lookup(c).Component == spec.Component && spec.Authority == plan.ClientAuthoritative {
				do(spec, delta.NewFormat(0, spec.FromOwner.Lanes(), spec.FromOwner.BlobLimits()))
				break
			}
		}
	}
}

// WriteSpawnValues encodes the first values of an entity that a client spawns.
func WriteSpawnValues(p *plan.Plan, kind *plan.Kind, row func(*plan.ComponentSpec) delta.Row) []byte {
	var w bitio.Writer
	eachSpawnValue(p, kind, func(spec *plan.ComponentSpec, f *delta.Format) {
		delta.DefaultTables.Encode(&w, f, row(spec), delta.Baseline{})
	})
	return w.Bytes()
}

// SpawnValue is the first value of one component of an entity that a client spawns.
type SpawnValue struct {
	Spec *plan.ComponentSpec
	Row  delta.Row
}

// ReadSpawnValues reads what WriteSpawnValues wrote.
func ReadSpawnValues(p *plan.Plan, kind *plan.Kind, data []byte) (all []SpawnValue, err error) {
	var r bitio.Reader
	r.Reset(data)
	eachSpawnValue(p, kind, func(spec *plan.ComponentSpec, f *delta.Format) {
		all = append(all, SpawnValue{spec, f.NewRow()})
		delta.DefaultTables.Decode(&r, f, all[len(all)-1].Row, delta.Baseline{})
	})
	if r.Failed() {
		return nil, link.ErrMalformed
	}
	return all, nil
}
