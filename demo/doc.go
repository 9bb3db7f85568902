//go:build !js

// Demo serves Oyako's games to browsers, to bots, or on a simulated network. See docs/reference/demo.md.
package main
