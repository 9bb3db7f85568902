// Package cli is what the benchmark programs share at the command line.
package cli
