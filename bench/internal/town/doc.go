// Package town is a workload that is mostly at rest: the crowd's thousand walkers among 200,000 dormant buildings, with one
// client that sees what is near its own walker. The program bench times its server beside one that has the walkers alone.
package town
