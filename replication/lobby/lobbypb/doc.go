// Package lobbypb is generated from lobby.proto: the messages, and Connect's client and handler.
// A game in Go asks for tickets with [NewLobbyClient], which is safe from any goroutine.
//
// Messages may gain fields. The service gains no methods, so neither do [LobbyClient] and
// [LobbyHandler]: a new call goes in a service of its own.
package lobbypb

// Generating needs protoc, which Debian packages as protobuf-compiler.
//go:generate sh -c "protoc -Ioyako/lobby/v1=. --plugin=protoc-gen-go=$(go tool -n protoc-gen-go) --plugin=protoc-gen-connect-go=$(go tool -n protoc-gen-connect-go) --go_out=module=github.com/oyako-net/oyako:../../.. --connect-go_out=module=github.com/oyako-net/oyako,package_suffix,simple:../../.. oyako/lobby/v1/lobby.proto"
