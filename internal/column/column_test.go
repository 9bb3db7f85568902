package column

import (
	"math/rand/v2"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/require"
	"github.com/yohamta/donburi"
)

func TestThePinnedDonburiIsReadDirectly(t *testing.T) { require.True(t, direct) }

func TestBothWaysFindWhatEntriesDo(t *testing.T) {
	defer func(was bool) { direct = was }(direct)
	number, text := donburi.NewComponentType[int](), donburi.NewComponentType[string]()
	w, random := donburi.NewWorld(), rand.New(rand.NewPCG(1, 1))
	w.CreateMany(10, text)
	for _, e := range w.CreateMany(100, text, number) {
		if random.IntN(3) == 0 {
			w.Remove(e)
		}
	}
	entities := w.Archetypes()[1].Entities()

	for _, direct = range []bool{true, false} {
		for i, value := range Read(w, number, 1, 5, make([]unsafe.Pointer, 40)) {
			require.Equal(t, w.Entry(entities[5+i]).Component(number), value)
		}
		for _, rows := range [][]int{{7, 8, 9}, random.Perm(40)} {
			var s Selection
			for i, row := range rows {
				require.Equal(t, 1, Archetype(w.Entry(entities[row])))
				s.Room()[i] = w.Entry(entities[row])
			}
			s.Room()[len(rows)] = w.Entry(w.Archetypes()[0].Entities()[0])
			require.Equal(t, 2, s.Add(2, 1))
			require.Equal(t, len(rows)-2, s.Add(len(rows)-1, 1), "it stops at another archetype")
			require.Len(t, s.Read(number), len(rows))
			for i, value := range s.Read(number) {
				require.Equal(t, w.Entry(entities[rows[i]]).Component(number), value)
			}
		}
	}
}
