package save_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/save"
)

type (
	Velocity struct {
		X, Y float32 `net:"min=-16,max=16,step=1/64"`
	}
	Health struct {
		Points int `net:"min=0,max=100"`
	}
	Chest struct {
		Items []struct{ Type, Count uint16 }
	}
)

// BenchmarkWorld has moving entities of three components, of which one in twenty also has 20 items. Each figure is a median.
func BenchmarkWorld(b *testing.B) {
	game := ecs.NewGame("crowd", ecs.TickRate(30))
	place, velocity, health, chest := ecs.Component[Place](game), ecs.Component[Velocity](game), ecs.Component[Health](game), ecs.Component[Chest](game)
	newServer := func() *replication.Server {
		srv, err := replication.NewServer(game, ecs.NewWorld(), nil)
		require.NoError(b, err)
		return srv
	}
	for _, count := range []int{100_000, 1_000_000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			srv, now, random := newServer(), time.Now(), rand.New(rand.NewPCG(1, 2))
			for i := range count {
				if e := srv.Spawn(nil, place, velocity, health); i%20 == 0 {
					e.AddComponent(chest)
					chest.Get(e).Items = make([]struct{ Type, Count uint16 }, 20)
				}
			}
			figures := map[string][]float64{}
			timed := func(name string, f func() error) {
				runtime.GC()
				start := time.Now()
				require.NoError(b, f())
				figures[name] = append(figures[name], time.Since(start).Seconds()*1000)
			}
			snapshot := func() {
				for e := range ecs.All(srv.World(), place) {
					place.SetValue(e, Place{100 * random.Float32(), 100 * random.Float32()})
				}
				now = now.Add(time.Second / 30)
				timed("snapshot-ms", func() error { return srv.Update(now) })
			}
			for range 5 {
				snapshot()
			}
			clear(figures)
			for b.Loop() {
				snapshot()
				var c *save.Copy
				var file bytes.Buffer
				timed("take-ms", func() (err error) { c, err = save.Take(srv, nil); return err })
				timed("write-ms", func() error { _, err := c.WriteTo(&file); return err })
				figures["file-MB"] = append(figures["file-MB"], float64(file.Len())/1e6)
				var before, after runtime.MemStats
				runtime.ReadMemStats(&before)
				timed("load-ms", func() error { _, err := save.Load(newServer(), &file, nil); return err })
				runtime.ReadMemStats(&after)
				figures["load-allocated-MB"] = append(figures["load-allocated-MB"], float64(after.TotalAlloc-before.TotalAlloc)/1e6)
			}
			for name, values := range figures {
				slices.Sort(values)
				b.ReportMetric(values[len(values)/2], name)
			}
		})
	}
}
