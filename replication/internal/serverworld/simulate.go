package serverworld

import "github.com/oyako-net/oyako/internal/ecs/column"

// Simulate runs every step function once. It comes before a tick's systems, as it does on a client.
func (s *World) Simulate() {
	for i, a := range s.inst.World.Archetypes() {
		if a.Count() == 0 {
			continue
		}
		for _, p := range s.table(i).stepped {
			for from := 0; from < a.Count(); from += chunk {
				for _, value := range column.Read(s.inst.World, p.Type, i, from, s.pointers[:min(chunk, a.Count()-from)]) {
					p.Simulate(value, s.inst.Seconds())
				}
			}
		}
	}
}
