// Package bitio reads and writes streams of bits, least significant bit first. Every bit-packed format is built on it.
package bitio
