// Bench measures what replication costs, in bytes and in time.
// docs/performance.md describes the workloads and the method.
package main
