package uplink

import (
	"github.com/oyako-net/oyako/internal/codec/bitio"
	"github.com/oyako-net/oyako/internal/codec/delta"
	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/replication/internal/link"
)

// A claim is the first values of an entity that a client spawns: a record for each ClientAuthoritative component of its kind.

func eachSpawnValue(p *plan.Plan, kind *plan.Kind, do func(*plan.ComponentSpec, *delta.Format)) {
	for _, spec := range kind.Specs {
		for _, c := range kind.Has {
			if p.Lookup(c).Component == spec.Component && spec.Authority == plan.Client {
				do(spec, delta.NewFormat(0, spec.FromOwner.Lanes(), spec.FromOwner.BlobLimits()))
				break
			}
		}
	}
}

// WriteSpawnValues encodes the rows that it is given.
func WriteSpawnValues(p *plan.Plan, kind *plan.Kind, row func(*plan.ComponentSpec) delta.Row) []byte {
	var w bitio.Writer
	eachSpawnValue(p, kind, func(spec *plan.ComponentSpec, f *delta.Format) {
		delta.DefaultTables.Encode(&w, f, row(spec), delta.Baseline{})
	})
	return w.Bytes()
}

// SpawnValue is one component of a claim.
type SpawnValue struct {
	Spec *plan.ComponentSpec
	Row  delta.Row
}

// ReadSpawnValues undoes WriteClaim.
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
