// Package crowd is the benchmarks' workload, a thousand walking entities, and the code that times a
// library as it replicates them. The programs bench and bench/peers call [RunInterleaved]; package load uses the [Crowd] alone.
package crowd
