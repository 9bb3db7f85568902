package interp

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/oyako-net/oyako/internal/codec/schema"
	"github.com/oyako-net/oyako/internal/ecs/plan"
)

func TestARebasedOffsetLeadsToTheSameRotation(t *testing.T) {
	field := &schema.Field{Class: schema.Quaternion}
	floats := []plan.Float{{Field: field}, {Field: field, Axis: 1}, {Field: field, Axis: 2}, {Field: field, Axis: 3}}
	random := rand.New(rand.NewPCG(1, 2))
	someTurn := func(most float64) turn {
		axis := turn{random.NormFloat64(), random.NormFloat64(), random.NormFloat64()}
		return axis.scaled(most * random.Float64() / axis.angle())
	}
	for range 1000 {
		from := quaternion{0, 0, 0, 1}.turned(someTurn(2 * math.Pi))
		to, old := from.turned(someTurn(0.5)), someTurn(4)
		if random.IntN(2) == 0 {
			vector(to[:]).scale(-1) // as it may arrive
		}
		offset := make(vector, 4)
		offset.setTurn(old)
		offset.rebase(floats, from[:], to[:])

		assert.InDelta(t, 0, to.turned(turn(offset)).turnFrom(from.turned(old)).angle(), 1e-9)
		assert.InDelta(t, old.angle(), offset.length(), 0.51, "more than half a revolution stays that")
	}
}
