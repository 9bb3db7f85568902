// Package soak plays one match for many hours of virtual time, under shifting
// faults, and checks that every client stays right and that memory stays flat.
// The command "bench soak" calls [Run].
package soak
