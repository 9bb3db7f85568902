package link

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestSentLogAgreesWithAMap(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var log SentLog[int]
	model := map[int64][]int{}
	for seq := range int64(2000) {
		// Phases in which every datagram carries something alternate with phases in which few do.
		if seq/100%2 == 0 || random.IntN(4) == 0 {
			for range 1 + random.IntN(3) {
				item := random.Int()
				log.Add(seq, item)
				model[seq] = append(model[seq], item)
			}
		}
		log.ForgetBefore(seq - 40)
		delete(model, seq-41)
		for asked := seq - 45; asked < seq+3; asked++ {
			var got []int
			log.Each(asked, func(item int) { got = append(got, item) })
			require.Equal(t, model[asked], got)
		}
	}
}
