// Package mixed is a workload that is not the encoder's best case: a thousand entities of six archetypes, with strings,
// references, rotations, slices, tags, spawns and despawns. It has one client. The programs bench and bench/peers time
// its trials with package timing.
package mixed
