// Package metrics shows a lobby's node to Prometheus, under the names and labels that docs/reference/servers.md lists.
// Everything here is safe from any goroutine.
//
//   - Serve the metrics: [Handler]
//   - Add them to the program's own registry: [Collector]
package metrics
