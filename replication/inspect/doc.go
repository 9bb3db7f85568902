// Package inspect explains a running game: where its bytes and its time go, which
// numbers its fields really hold, and why a client's predictions were corrected.
//
// [Server] and [Client] start an [Inspector], whose [Report] a test can read or print.
// A Handler shows inspectors in a browser. Until one is started, none of this costs anything.
package inspect
