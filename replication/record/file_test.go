package record_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"slices"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/internal/ecs/plantest"
	"github.com/oyako-net/oyako/replication/record"
)

// readAll returns the tick of the last frame that can be read, and why there is no further one.
func readAll(file []byte) (last int64, err error) {
	recording, err := record.Open(bytes.NewReader(file), int64(len(file)))
	if err != nil {
		return 0, err
	}
	for f, err := range recording.Frames() {
		if err != nil {
			return last, err
		}
		last = f.Tick
	}
	return last, nil
}

func TestAFileCutAnywherePlaysToItsLastWholeBlock(t *testing.T) {
	skipIfShort(t)
	file, _ := recordParade(t)
	var reached []int64
	for size := range len(file) {
		last, err := readAll(file[:size])
		require.ErrorIs(t, err, record.ErrCutShort, "at %d bytes", size)
		if slices.Contains(reached, last) {
			continue
		}
		reached = append(reached, last)
		if last == 0 {
			continue
		}
		for _, zeros := range []int{0, 4096} {
			v := watch(t, parade, append(file[:size:size], make([]byte, zeros)...))
			v.play(toTheEnd, nil)
			assert.Equal(t, last, v.Tick())
		}
	}
	assert.Equal(t, []int64{0, 300, 600, 660}, reached)
}

func TestAnyFlippedBitIsFoundAndPlaced(t *testing.T) {
	skipIfShort(t)
	file, _ := recordParade(t)
	for at := range file {
		file[at] ^= 1 << (at % 8)
		_, err := readAll(file)
		file[at] ^= 1 << (at % 8)
		if at < 8 {
			require.ErrorIs(t, err, record.ErrFormat)
			continue
		}
		require.ErrorIs(t, err, record.ErrDamaged, "byte %d", at)
		require.Regexp(t, `(byte|bytes|first) \d+`, err.Error())
	}
}

func TestPlayStopsAtDamageAndSeekingGetsPastIt(t *testing.T) {
	skipIfShort(t)
	file, truth := recordParade(t)
	var from, to int
	for to = len(file); ; to-- {
		if last, _ := readAll(file[:to-1]); last == 300 {
			break
		}
	}
	for from = to; ; from-- {
		if last, _ := readAll(file[:from-1]); last == 0 {
			break
		}
	}
	file[to-20]++
	v, want := watch(t, parade, file), "the recording is damaged in the block of ticks 303 to 600, at bytes %d to %d: its checksum is wrong"
	var err error
	for i := 0; i < 1000 && err == nil; i++ {
		err = v.frame()
	}
	require.EqualError(t, err, fmt.Sprintf(want, from, to))
	require.ErrorIs(t, v.SeekTo(450), record.ErrDamaged)
	assert.Equal(t, int64(300), v.Tick())
	require.NoError(t, v.SeekTo(603))
	v.play(toTheEnd, nil)
	assert.Equal(t, truth[660], plantest.Digest(v.Client()))
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(data []byte) (int, error) { return f(data) }

func TestAFullDiskStopsTheRecordingAndNotTheGame(t *testing.T) {
	whole, _ := recordParade(t)
	m, disk := newParade(t), new(bytes.Buffer)
	recorder := record.Start(m.Server, writerFunc(func(data []byte) (int, error) {
		if room := len(whole)*2/3 - disk.Len(); room < len(data) {
			disk.Write(data[:room])
			return room, syscall.ENOSPC
		}
		return disk.Write(data)
	}), nil)
	m.Run(12 * time.Second)
	require.ErrorIs(t, recorder.Wait(t.Context()), syscall.ENOSPC)
	m.Run(12 * time.Second)
	m.Converge()
	recorder.Stop()
	last, err := readAll(disk.Bytes())
	require.ErrorIs(t, err, record.ErrCutShort)
	assert.Equal(t, int64(300), last)
}

func TestAStuckWriterStopsTheRecordingAndNotTheGame(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m, disk, unblocked := newParade(t), new(bytes.Buffer), make(chan struct{})
		recorder := record.Start(m.Server, writerFunc(func(data []byte) (int, error) {
			<-unblocked
			return disk.Write(data)
		}), nil)
		m.Run(6 * time.Minute)
		require.ErrorIs(t, recorder.Err(), record.ErrTooSlow)
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		require.ErrorIs(t, recorder.Wait(ctx), context.DeadlineExceeded)

		close(unblocked)
		require.ErrorIs(t, recorder.Wait(t.Context()), record.ErrTooSlow)
		last, err := readAll(disk.Bytes())
		require.ErrorIs(t, err, record.ErrCutShort)
		assert.Equal(t, int64(64*300), last)
	})
}

func TestAFrameBeyondTheLimitsStopsTheRecording(t *testing.T) {
	m := newParade(t)
	recorder := record.Start(m.Server, io.Discard, nil)
	for range 1<<16 + 1 {
		require.NoError(t, heckles.Send(m.Server, ecs.ToAll(), Heckle{}))
	}
	m.Run(time.Second / 10)
	assert.ErrorContains(t, recorder.Wait(t.Context()), "tick 3 is too much to record")
}

func TestWhatIsNoRecording(t *testing.T) {
	_, err := readAll([]byte("tick,id,x\n0,1,2\n"))
	require.EqualError(t, err, "the recording cannot be opened: it does not start as a recording does")

	file, _ := recordMatch(t, newParade(t), func() {})
	_, err = readAll(file)
	assert.EqualError(t, err, "the recording cannot be opened: it was stopped before its first snapshot")
}

func TestARecordingEndsWithItsServer(t *testing.T) {
	writes := map[time.Duration]int{}
	for _, length := range []time.Duration{0, time.Second} {
		m, file := newParade(t), new(bytes.Buffer)
		recorder := record.Start(m.Server, writerFunc(func(data []byte) (int, error) {
			writes[length]++
			return file.Write(data)
		}), &record.RecorderOptions{BlockLength: length})
		m.Run(3 * time.Second)
		require.NoError(t, m.Server.Close(""))
		require.NoError(t, recorder.Wait(t.Context()))
		last, err := readAll(file.Bytes())
		require.NoError(t, err)
		assert.Equal(t, m.Server.Tick(), last)
		require.NoError(t, record.Start(m.Server, io.Discard, nil).Wait(t.Context()), "one that starts too late")
	}
	assert.Equal(t, map[time.Duration]int{0: 3, time.Second: 5}, writes, "the header, the blocks and the end")
}
