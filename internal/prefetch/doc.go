// Package prefetch asks the processor to load memory before it is needed. A server uses it where it walks
// over more clients than fit in the cache. It changes no result, and does nothing except on amd64.
package prefetch
