// Package origin decides which web pages may connect, for the browser transports and the gateway.
//
// A request without an Origin header is allowed. It comes from no other site's
// page, and a program outside a browser could claim any origin it liked.
package origin
