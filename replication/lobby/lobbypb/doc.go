// Package lobbypb is generated from lobby.proto: the messages, and Connect's client and handler.
package lobbypb

// Generating needs protoc, which Debian packages as protobuf-compiler.
//go:generate sh -c "protoc -Ioyako/lobby/v1=. --plugin=protoc-gen-go=$(go tool -n protoc-gen-go) --plugin=protoc-gen-connect-go=$(go tool -n protoc-gen-connect-go) --go_out=module=github.com/oyako-net/oyako:../../.. --connect-go_out=module=github.com/oyako-net/oyako,package_suffix,simple:../../.. oyako/lobby/v1/lobby.proto"
