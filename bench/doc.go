// Bench measures what replication costs, in bytes and in time.
// docs/reference/performance.md describes the workloads and the method.
package main
