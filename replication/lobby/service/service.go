//go:build !js

package service

import (
	"cmp"
	"context"
	"net/http"
	"net/netip"

	"connectrpc.com/connect"
	"connectrpc.com/grpchealth"
	"connectrpc.com/grpcreflect"

	"github.com/oyako-net/oyako/replication/internal/gateway"
	"github.com/oyako-net/oyako/replication/lobby"
	"github.com/oyako-net/oyako/replication/lobby/lobbypb"
	"github.com/oyako-net/oyako/replication/plain"
)

// Options adjust the service. Nil, or a zero field, means the default.
type Options struct {
	// Caller says who is calling, for [lobby.Rates], or refuses the call with an error whose text is shown.
	// The default is the remote address, or for IPv6 its /64. Behind a proxy, read the proxy's header here.
	// It is called from many goroutines, and not for Play or the WebSocket, where the ticket admits.
	Caller func(header http.Header, remote string) (string, error)
	// Key returns the [lobby.Guest.Key] of the account that a request's headers prove, or "" for none, or refuses the call as Caller does.
	// It is called after Caller, for JoinRoom and QuickMatch. By default nobody has a key; no field of a request can give one.
	Key func(header http.Header) (string, error)
	// Plain adjusts the gateway behind Play and the WebSocket at /oyako.lobby.v1.Lobby/Socket. It may be nil.
	Plain *plain.Options
}

// server implements the lobby's service and gRPC's health check.
type server struct {
	gateway *gateway.Gateway
	lobby   *lobby.Lobby
	opts    Options
}

// Mount adds the lobby's service, gRPC reflection and gRPC health to a mux, with GET /healthz, which
// succeeds as long as the process answers, and GET /readyz, which fails, and says why, unless [lobby.Lobby.Ready].
// Like any use of a mux, it panics if one of those paths is taken. The options may be nil;
// if they are wrong, it fails and adds nothing.
func Mount(mux *http.ServeMux, l *lobby.Lobby, opts *Options) error {
	s := &server{lobby: l, opts: *cmp.Or(opts, &Options{})}
	if s.opts.Caller == nil {
		s.opts.Caller = byAddress
	}
	var err error
	s.gateway, err = gateway.NewGateway(route(l), (*gateway.Options)(s.opts.Plain))
	if err != nil {
		return err
	}
	limits := limitMessages()
	path, calls := lobbypb.NewLobbyHandler(s, limits)
	mux.Handle(limitBody(path, calls))
	mux.Handle(lobbypb.LobbyPlayProcedure, withController(calls))
	mux.Handle(path+"Socket", s.gateway)
	mux.Handle(limitBody(grpchealth.NewHandler(s, limits)))
	reflector := grpcreflect.NewStaticReflector(lobbypb.LobbyName, grpchealth.HealthV1ServiceName)
	mux.Handle(limitBody(grpcreflect.NewHandlerV1(reflector, limits)))
	mux.Handle(limitBody(grpcreflect.NewHandlerV1Alpha(reflector, limits)))
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte("ok\n")) })
	mux.HandleFunc("GET /readyz", s.serveReadiness)
	return nil
}

func (s *server) serveReadiness(w http.ResponseWriter, _ *http.Request) {
	if s.lobby.Ready() {
		_, _ = w.Write([]byte("ok\n"))
		return
	}
	why := "draining"
	if err := s.lobby.Stats().Denied; err != nil {
		why = err.Error()
	}
	http.Error(w, why, http.StatusServiceUnavailable)
}

// Protocols is for [http.Server]: it adds HTTP/2 without TLS, which gRPC clients need on a plain port.
func Protocols() *http.Protocols {
	p := new(http.Protocols)
	p.SetHTTP1(true)
	p.SetHTTP2(true)
	p.SetUnencryptedHTTP2(true)
	return p
}

// Check is gRPC's health check. It follows /readyz.
func (s *server) Check(_ context.Context, r *grpchealth.CheckRequest) (*grpchealth.CheckResponse, error) {
	switch {
	case r.Service != "" && r.Service != lobbypb.LobbyName:
		return nil, connect.NewError(connect.CodeNotFound, errNoService)
	case s.lobby.Ready():
		return &grpchealth.CheckResponse{Status: grpchealth.StatusServing}, nil
	}
	return &grpchealth.CheckResponse{Status: grpchealth.StatusNotServing}, nil
}

// byAddress is the default Options.Caller.
func byAddress(_ http.Header, remote string) (string, error) {
	at, err := netip.ParseAddrPort(remote)
	if err != nil {
		return "unknown", nil // such as a Unix socket's callers, who then share an allowance
	}
	if ip := at.Addr().Unmap(); ip.Is4() {
		return ip.String(), nil
	}
	return netip.PrefixFrom(at.Addr(), 64).Masked().String(), nil
}
