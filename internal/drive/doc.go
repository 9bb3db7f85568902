// Package drive is the contract by which replication drives the machinery in systems/internal.
//
// Package systems sets the constructors here as it is initialized, and nothing changes them
// afterwards. What they return belongs to the goroutine of one Update, unless it says otherwise.
package drive
