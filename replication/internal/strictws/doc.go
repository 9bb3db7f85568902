// Package strictws makes the WebSocket library fail on a message that is cut short, by wrapping
// the byte stream under it. The WebSocket transport and the gateway use it.
package strictws
