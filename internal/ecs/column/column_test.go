package column

import (
	"log/slog"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/codec/schema"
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
		for i, value := range Read(w, number, 1, 5, make([]*schema.Value, 40)) {
			require.Same(t, Get(w.Entry(entities[5+i]), number), value)
		}
		require.Same(t, Get(w.Entry(entities[7]), number), Find(w.Entry(entities[7]), number))
		require.Nil(t, Find(w.Entry(w.Archetypes()[0].Entities()[3]), number))
		require.Nil(t, Find(w.Entry(entities[7]), donburi.NewTag()))
		var rows []int32
		for _, row := range random.Perm(40) {
			require.Equal(t, 1, Archetype(w.Entry(entities[row])))
			require.Equal(t, row, Row(w.Entry(entities[row])))
			rows = append(rows, int32(row))
		}
		values := ReadRows(w, number, 1, rows, make([]*schema.Value, 64))
		require.Len(t, values, len(rows))
		for i, value := range values {
			require.Same(t, Get(w.Entry(entities[rows[i]]), number), value)
		}
	}
}

func TestAnUnexpectedDonburiIsReportedOnce(t *testing.T) {
	var log strings.Builder
	defer slog.SetDefault(slog.Default())
	slog.SetDefault(slog.New(slog.NewTextHandler(&log, nil)))
	new(Reservation).Reserve(donburi.NewWorld(), nil)
	require.Empty(t, log.String(), "the pinned version is as expected")

	defer func(was bool, warn func()) { direct, warnLayout = was, warn }(direct, warnLayout)
	direct, warnLayout = false, warnOnce("another layout")
	new(Reservation).Reserve(donburi.NewWorld(), nil)
	new(Reservation).Reserve(donburi.NewWorld(), nil)
	require.Equal(t, 1, strings.Count(log.String(), "another layout"))
}

func TestRowCountersAreChecked(t *testing.T) {
	counter := 4
	push := func([]donburi.IComponentType, int) int {
		counter++
		return counter
	}
	require.True(t, setRowCount(push, func(_, _ int) { counter-- }, 0, 2))
	require.Equal(t, 1, counter, "the last of two rows")
	require.False(t, setRowCount(push, func(_, _ int) {}, 0, 2), "a move that lowers no counter")
}
