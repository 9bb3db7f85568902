//go:build !js

// Package chromium starts a real browser, for the tests of web pages and of the browser transports.
package chromium
