// Package timing times libraries as they replicate a workload, tick by tick and by turns. The workloads, such as packages
// crowd and mixed, each supply a [Trial]. The programs bench and bench/peers call [Interleave].
package timing
