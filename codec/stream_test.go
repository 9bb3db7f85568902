package codec

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/internal/shorttest"
)

// pair is an encoder and its decoder.
type pair[T any] struct {
	encoder *Encoder[T]
	decoder *Decoder[T]
	frame   []byte
	got     []T
}

func newPair[T any](t testing.TB) *pair[T] {
	encoder, err := NewEncoder[T]()
	require.NoError(t, err)
	decoder, err := NewDecoder[T]()
	require.NoError(t, err)
	return &pair[T]{encoder: encoder, decoder: decoder}
}

// send sends a frame, and acknowledges it at once.
func (p *pair[T]) send(values []T) (err error) {
	var receipt Receipt
	p.frame = p.encoder.Encode(p.frame[:0], values)
	p.got, receipt, err = p.decoder.Decode(p.got, p.frame)
	if err == nil {
		p.encoder.Ack(receipt)
	}
	return err
}

type walker struct {
	Pos     vec     `net:"min=-512,max=512,step=1/64"`
	Vel     vec     `net:"min=-16,max=16,step=1/64"`
	Heading float32 `net:"angle,bits=10"`
	Health  int     `net:"min=0,max=100"`
	State   uint8   `net:"enum=4"`
}

// crowd is walkers that steer at random.
type crowd struct {
	random  *rand.Rand
	walkers []walker
}

func newCrowd(size int) *crowd {
	c := &crowd{rand.New(rand.NewPCG(1, 2)), make([]walker, size)}
	for i := range c.walkers {
		c.walkers[i] = walker{Pos: vec{c.random.Float32() * 200, c.random.Float32() * 200}, Heading: c.random.Float32() * 6, Health: 100}
	}
	return c
}

func (c *crowd) step() []walker {
	for i := range c.walkers {
		w := &c.walkers[i]
		w.Heading += (c.random.Float32() - 0.5) / 5
		sin, cos := math.Sincos(float64(w.Heading))
		w.Vel = vec{float32(5 * cos), float32(5 * sin)}
		w.Pos = vec{w.Pos.X + w.Vel.X/30, w.Pos.Y + w.Vel.Y/30}
		if c.random.IntN(200) == 0 {
			w.Health, w.State = c.random.IntN(101), uint8(c.random.IntN(4))
		}
	}
	return c.walkers
}

// unit holds only values that travel exactly.
type unit struct {
	Pos, Vel float64 `net:"step=1/4"`
	Heading  float64 `net:"angle=64,bits=6"`
	Score    int64
	Alive    bool
	Mass     float64
	Name     string `net:"maxlen=16"`
	Items    map[int]string
}

func (u *unit) change(random *rand.Rand) {
	u.Vel += float64(random.IntN(9)-4) / 4
	u.Pos += u.Vel
	u.Heading = math.Mod(u.Heading+32+3, 64) - 32
	switch random.IntN(40) {
	case 0:
		u.Score, u.Mass = int64(random.Uint64()), random.NormFloat64()
	case 1:
		u.Alive, u.Name = !u.Alive, fmt.Sprint("unit ", random.IntN(1000))
	case 2:
		u.Items = map[int]string{random.IntN(5): "sword", 7: u.Name}
	}
}

// lossyQueue holds items by the time at which they arrive. It loses, delays, reorders and duplicates them.
type lossyQueue[T any] map[int][]T

func (q lossyQueue[T]) send(random *rand.Rand, now, delay int, loss float64, item T) {
	for range 1 + random.IntN(5)/4 {
		if due := now + delay + random.IntN(5); random.Float64() >= loss {
			q[due] = append(q[due], item)
		}
	}
}

func TestDecoderShowsWholeFramesInOrderUnderFaults(t *testing.T) {
	for seed := range shorttest.Count(12) {
		random, p := rand.New(rand.NewPCG(uint64(seed), 0)), newPair[unit](t)
		p.encoder.newest = 1<<16 - 100
		delay, loss := []int{0, 3, 13, 20}[seed%4], []float64{0, 0.3, 0.7}[seed%3]
		frames, receipts := lossyQueue[int]{}, lossyQueue[Receipt]{}
		var units []unit
		var truth [][]unit
		var encoded [][]byte
		shown := -1
		for now := range 400 {
			units = slices.Clone(units)
			if now%25 == 0 {
				units = append(units, make([]unit, 80)...)[:random.IntN(80)]
			}
			for i := range units {
				units[i].change(random)
			}
			truth = append(truth, units)
			encoded = append(encoded, p.encoder.Encode(nil, units))
			if outage := now/50 == 4; !outage {
				frames.send(random, now, delay, loss, now)
			}
			for _, i := range frames[now] {
				got, receipt, err := p.decoder.Decode(p.got, encoded[i])
				if i <= shown {
					require.ErrorIs(t, err, ErrStale)
				} else {
					require.NoError(t, err, "seed %d", seed)
					receipts.send(random, now, delay, loss, receipt)
				}
				p.got, shown = got, max(shown, i)
				require.Equal(t, append([]unit{}, truth[shown]...), append([]unit{}, got...), "seed %d", seed)
			}
			for _, receipt := range receipts[now] {
				p.encoder.Ack(receipt)
			}
		}
		assert.Greater(t, shown, 350)
		assert.NotNil(t, p.encoder.trainer.Tables(), "code tables were exchanged")
	}
}

func TestStreamResumesAfterALongOutage(t *testing.T) {
	p := newPair[int](t)
	require.NoError(t, p.send([]int{1}))
	for range 40_000 {
		p.encoder.Encode(p.frame[:0], nil)
	}
	require.NoError(t, p.send([]int{2}))
	require.NoError(t, p.send([]int{3}))
	assert.Equal(t, []int{3}, p.got)
}

func TestTrainingShrinksAMovingCrowd(t *testing.T) {
	size := func(learns bool) (bytes int) {
		c, p := newCrowd(500), newPair[walker](t)
		for i := range 200 {
			if !learns {
				p.encoder.trainer = newPair[walker](t).encoder.trainer
			}
			require.NoError(t, p.send(c.step()))
			if i >= 100 {
				bytes += len(p.frame)
			}
		}
		assert.InDelta(t, c.walkers[7].Pos.X, p.got[7].Pos.X, 1.0/128)
		return bytes / 100
	}
	trained, untrained := size(true), size(false)
	t.Logf("%d bytes a frame, %d without training", trained, untrained)
	assert.Less(t, trained, untrained*3/4)
	assert.Less(t, trained, 500*3)
}

func TestSteadyStreamAllocatesNothing(t *testing.T) {
	c, p := newCrowd(200), newPair[walker](t)
	var err error
	run := func() {
		for range 300 {
			err = errors.Join(err, p.send(c.step()))
		}
	}
	run()
	assert.Zero(t, testing.AllocsPerRun(4, run))
	assert.NoError(t, err)
}

func TestGoldenFrames(t *testing.T) {
	p := newPair[unit](t)
	units := []unit{{Pos: 10.25, Vel: -1, Heading: 31, Score: 7, Alive: true, Mass: 1.5, Name: "ann", Items: map[int]string{2: "b", 1: "a"}}, {}}
	for _, want := range []string{
		"010013dc4bdaf33742bedd7f9d0000f0ff44989bdb11040342c30442c5b80003",
		"0200c20bde94943000",
	} {
		require.NoError(t, p.send(units))
		assert.Equal(t, want, hex.EncodeToString(p.frame), "a change of the encoding needs a new streamVersion")
		assert.Equal(t, units, p.got)
		units[0].Pos, units[0].Heading, units[0].Name = 9.25, -32, "anna"
	}
}

func TestFailedDecodeChangesNothing(t *testing.T) {
	c, p := newCrowd(5), newPair[walker](t)
	require.NoError(t, p.send(c.step()))
	before, frame := slices.Clone(p.got), p.encoder.Encode(nil, c.step())
	for size := range len(frame) + 1 {
		damaged := frame[:size]
		if size == len(frame) {
			damaged = append(slices.Clone(frame), 0)
		}
		got, _, err := p.decoder.Decode(p.got, damaged)
		require.ErrorIs(t, err, ErrMalformed)
		require.Equal(t, before, got)
	}
	_, _, err := p.decoder.Decode(p.got, frame)
	require.NoError(t, err)

	_, _, err = newPair[walker](t).decoder.Decode(nil, frame)
	require.ErrorContains(t, err, "does not hold")
	_, _, err = newPair[walker](t).decoder.Decode(nil, newPair[vec](t).encoder.Encode(nil, nil))
	require.ErrorContains(t, err, "other fields or tags")
}

func TestEncoderListsFaults(t *testing.T) {
	p := newPair[walker](t)
	require.NoError(t, p.send([]walker{{Health: 101}, {Health: -1}}))
	assert.Equal(t, []Fault{{Field: "walker.Health", Clamped: 2}}, p.encoder.Faults())
}

// FuzzDecode starts from a frame that carries code tables, and one that builds on it.
func FuzzDecode(f *testing.F) {
	random, p, units := rand.New(rand.NewPCG(1, 2)), newPair[unit](f), make([]unit, 4)
	next := func() []unit {
		for i := range units {
			units[i].change(random)
		}
		return units
	}
	for range 100 {
		p.encoder.Encode(nil, next())
	}
	require.NotNil(f, p.encoder.trainer.Tables())
	require.NoError(f, p.send(next()))
	f.Add(p.frame, p.encoder.Encode(nil, next()))
	f.Fuzz(func(t *testing.T, first, second []byte) {
		decoder, err := NewDecoder[unit]()
		require.NoError(t, err)
		for _, data := range [][]byte{first, second} {
			got, _, err := decoder.Decode(nil, data)
			require.True(t, err == nil || errors.Is(err, ErrMalformed) || errors.Is(err, ErrStale), err)
			require.LessOrEqual(t, len(got), 8*len(data))
			for _, u := range got {
				require.True(t, len(u.Name) <= 16 && u.Heading >= -32 && u.Heading < 32, u)
			}
		}
	})
}

func TestStreamsRefuseUnfitTypes(t *testing.T) {
	_, err := NewEncoder[struct{}]()
	require.ErrorIs(t, err, ErrSchema)
	_, err = NewDecoder[struct{ F func() }]()
	require.ErrorIs(t, err, ErrSchema)
}

type vec struct{ X, Y float32 }

func TestALongValueThatHardlyChangesArrives(t *testing.T) {
	t.Run("the longest that skips no vector", sendLongValues[[248]int32])
	t.Run("the shortest that skips", sendLongValues[[249]int32])
	t.Run("a level", sendLongValues[[64][64]int32])
}

func sendLongValues[T any](t *testing.T) {
	for _, count := range []int{1, 2, 50, 300} {
		p, values := newPair[T](t), make([]T, count)
		for range 4 {
			require.NoError(t, p.send(values))
			require.Equal(t, values, p.got)
		}
	}
}

func TestAShortFrameCannotClaimManyLongValues(t *testing.T) {
	type level = [64][64]int32
	p, values := newPair[level](t), make([]level, 300)
	frame := p.encoder.Encode(nil, values)
	unpadded := bytes.TrimRight(frame, "\x00")
	require.Less(t, len(unpadded), len(frame)/10)

	_, _, err := p.decoder.Decode(nil, frame[:len(unpadded)+8])
	require.ErrorIs(t, err, ErrMalformed)
	assert.Zero(t, cap(p.decoder.scratch.rows.Lanes), "it is refused before its rows are allocated")
	_, _, err = p.decoder.Decode(nil, append(frame, 0))
	require.ErrorIs(t, err, ErrMalformed)
	got, _, err := p.decoder.Decode(nil, frame)
	require.NoError(t, err)
	assert.Len(t, got, len(values))
}
