//go:build js

// Wasm is the demo's client in the browser. It gives the page the object oyako, which client.d.ts describes.
package main
