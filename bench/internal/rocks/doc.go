// Package rocks is a workload for bytes alone: 250 spheres that drift, spin and collide. The program bench calls [Measure].
package rocks
