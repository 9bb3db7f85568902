// Package harness runs a server and its clients tick by tick on virtual time, so that each side can be
// timed alone and the age of every baseline is known. The workloads and package trace measure with it.
//
// A snapshot reaches its client within its tick. The client's ack is held
// back until just before the tick at which that snapshot has the wanted age.
package harness
