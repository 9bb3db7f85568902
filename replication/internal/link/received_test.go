package link

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestRangeLengthAgreesWithCountingOneByOne(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var d receivedDatagrams
	d.init(FirstSequence)
	for range 300 {
		first := d.newest + 1 + random.Int64N(150)
		for n := range 1 + random.Int64N(150) {
			d.add(first+n, 0)
		}
		oldest := d.newest - random.Int64N(receiveWindow)
		for top := oldest; top <= d.newest; top += 7 {
			received, length := d.has(top), int64(0)
			for top-length >= oldest && d.has(top-length) == received {
				length++
			}
			require.Equal(t, length, d.rangeLength(top, oldest, received))
		}
	}
}
