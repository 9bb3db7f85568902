// Package crowd is the benchmarks' main workload, a thousand walking entities, and the libraries that replicate it.
// The programs bench and bench/peers time those with package timing. Other workloads use the [Crowd] alone.
package crowd
