package serverworld

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/ecs/plan"
)

func TestEveryEditOfARestingBlobIsCaptured(t *testing.T) {
	f, random := newFixture(t), rand.New(rand.NewPCG(1, 2))
	var chests []*donburi.Entry
	for range chunkSize + 3 {
		chests = append(chests, f.spawn(0, loot, cards))
	}
	for range 2000 {
		at := []int{0, 1, len(chests) - 1}[random.IntN(3)]
		switch c := loot.Get(chests[at]); random.IntN(14) {
		case 0:
			c.Stacks = append(c.Stacks, stack{Type: 1})
		case 1:
			c.Stacks = c.Stacks[:len(c.Stacks)/2]
		case 2:
			c.Stacks = nil
		case 3, 4:
			for i := range c.Stacks {
				c.Stacks[i].Count ^= 1 // in place, and back again
			}
		case 5:
			c.Label = []string{"a", "b"}[random.IntN(2)]
		case 6:
			c.Keys = map[int]bool{random.IntN(2): true}
		case 7:
			cards.Get(chests[at]).Motto = []string{"a", "b"}[random.IntN(2)]
		case 9:
			for key := range c.Keys {
				c.Keys[key] = !c.Keys[key]
			}
		case 10:
			c.Notes = map[string]string{fmt.Sprint(random.IntN(2)): fmt.Sprint(random.IntN(2), " too")}
		case 8: // the last takes its place in the archetype
			f.Despawn(chests[at])
			chests[at] = f.spawn(0, loot, cards)
		}
		f.snapshot()
		for _, e := range []*donburi.Entry{chests[0], chests[1], chests[len(chests)-1]} {
			require.Equal(t, loot.Get(e), captured(f, e, plan.Observer, loot))
			require.Equal(t, cards.Get(e), captured(f, e, plan.Observer, cards))
		}
	}
}

func TestCopiesOfBlobsGoWithTheirEntity(t *testing.T) {
	f := newFixture(t)
	e := f.spawn(0, loot)
	loot.Get(e).Stacks = make([]stack, 100)
	f.snapshot()
	f.snapshot()
	state, _ := stateOf(plan.MetaOf(e))
	chunk := f.archetypeOf(state).chunks[0]
	require.NotZero(t, chunk.blobs[1])

	f.Despawn(e)
	f.snapshot()
	require.Zero(t, chunk.blobs[1])
}
