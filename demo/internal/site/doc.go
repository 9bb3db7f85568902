// Package site serves the demo's page, the wasm client, the recordings and the inspector.
package site
