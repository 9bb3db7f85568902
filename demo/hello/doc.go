// Hello is the smallest whole game: a server, and two players who walk over UDP for a second.
package main
