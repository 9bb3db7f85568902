//go:build !js

// Package bundle builds and caches the browser's client: client.wasm, and the wasm_exec.js of the Go that built it.
// The demo calls [Load] to serve them, and [Pack] to build a program that holds them.
package bundle
