package uplink

import (
	"github.com/oyako-net/oyako/internal/codec/bitio"
	"github.com/oyako-net/oyako/internal/codec/delta"
	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/replication/internal/link"
)

// A claim is the first values of an entity that a client spawns: a record for each ClientAuthoritative component of its kind.

func eachClaimed(p *plan.Plan, kind *plan.Kind, do func(*plan.Part, *delta.Format)) {
	for _, part := range kind.Parts {
		for _, c := range kind.Has {
			if p.Lookup(c).Component == part.Component && part.Authority == plan.Client {
				do(part, delta.NewFormat(0, part.Written.Lanes(), part.Written.Blobs()))
				break
			}
		}
	}
}

// WriteClaim encodes the rows that it is given.
func WriteClaim(p *plan.Plan, kind *plan.Kind, row func(*plan.Part) delta.Row) []byte {
	var w bitio.Writer
	eachClaimed(p, kind, func(part *plan.Part, f *delta.Format) { delta.FirstBook.Encode(&w, f, row(part), delta.Baseline{}) })
	return w.Bytes()
}

// Claimed is one component of a claim.
type Claimed struct {
	Part *plan.Part
	Row  delta.Row
}

// ReadClaim undoes WriteClaim.
func ReadClaim(p *plan.Plan, kind *plan.Kind, data []byte) (all []Claimed, err error) {
	var r bitio.Reader
	r.Reset(data)
	eachClaimed(p, kind, func(part *plan.Part, f *delta.Format) {
		all = append(all, Claimed{part, f.NewRow()})
		delta.FirstBook.Decode(&r, f, all[len(all)-1].Row, delta.Baseline{})
	})
	if r.Failed() {
		return nil, link.ErrMalformed
	}
	return all, nil
}
