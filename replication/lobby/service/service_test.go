//go:build !js

package service

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"connectrpc.com/connect"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication/lobby"
	"github.com/oyako-net/oyako/replication/lobby/lobbypb"
)

func serve(t *testing.T, opts *Options) (*lobby.Lobby, *httptest.Server) {
	l, err := lobby.New(&lobby.Options{Rates: lobby.Rates{CallerRooms: 2}}, lobby.Game{Rules: ecs.NewGame("arena"), Seats: 1})
	require.NoError(t, err)
	mux := http.NewServeMux()
	require.NoError(t, Mount(mux, l, opts))
	server := httptest.NewUnstartedServer(mux)
	server.Config.Protocols = Protocols()
	server.Start()
	t.Cleanup(server.Close)
	t.Cleanup(l.Close)
	return l, server
}

func TestTheManualsCommandsListCreateAndJoin(t *testing.T) {
	manual, err := os.ReadFile("../../../docs/lobby.md")
	require.NoError(t, err)
	for _, tool := range []string{"curl", "grpcurl"} {
		t.Run(tool, func(t *testing.T) {
			if _, err := exec.LookPath(tool); err != nil {
				require.NotEqual(t, "true", os.Getenv("CI"), "CI must have %s on PATH", tool)
				t.Skipf("no %s on PATH", tool)
			}
			l, server := serve(t, nil)
			var said, code string
			for _, command := range regexp.MustCompile(`(?m)^`+tool+` .*`).FindAllString(string(manual), -1) {
				command = strings.NewReplacer("localhost:8080", server.Listener.Addr().String(), "K7QM2XPD", code).Replace(command)
				out, err := exec.CommandContext(t.Context(), "sh", "-c", command).CombinedOutput()
				require.NoError(t, err, "%s\n%s", command, out)
				if found := regexp.MustCompile(`"code": ?"(\w{8})"`).FindSubmatch(out); found != nil {
					code = string(found[1])
				}
				said += string(out)
			}
			assert.Regexp(t, `(?s)"rooms":.*"Friday"`, said)
			token := regexp.MustCompile(`"token": ?"(.*?)"`).FindStringSubmatch(said)
			require.NotNil(t, token, said)
			room, err := l.Find(token[1])
			require.NoError(t, err)
			assert.Equal(t, code, room.Listing().Code)
			if tool == "grpcurl" {
				assert.Contains(t, said, `"SERVING"`)
				assert.Contains(t, said, "oyako.lobby.v1.Lobby.Play")
			}
		})
	}
}

func TestARefusalHasAStatusAndAReason(t *testing.T) {
	_, server := serve(t, nil)
	h2c := &http.Transport{Protocols: new(http.Protocols)}
	h2c.Protocols.SetUnencryptedHTTP2(true)
	defer h2c.CloseIdleConnections()
	api, ctx := lobbypb.NewLobbyClient(&http.Client{Transport: h2c}, server.URL, connect.WithGRPC()), t.Context()
	outcome := func(_ any, err error) string {
		if failure, ok := errors.AsType[*connect.Error](err); ok {
			return failure.Code().String() + " " + failure.Meta().Get("oyako-refusal")
		}
		return "ok"
	}
	ticket, err := api.QuickMatch(ctx, &lobbypb.QuickMatchRequest{Game: "arena"})
	require.NoError(t, err)
	assert.InDelta(t, 16, ticket.ExpiresIn, 15, "what is left of 30 s, in seconds")
	assert.Equal(t, "failed_precondition full", outcome(api.JoinRoom(ctx, &lobbypb.JoinRoomRequest{Code: ticket.Room.Code})))
	assert.Equal(t, "ok", outcome(api.JoinRoom(ctx, &lobbypb.JoinRoomRequest{Code: ticket.Room.Code, Watch: true})))
	assert.Equal(t, "not_found no_room", outcome(api.JoinRoom(ctx, &lobbypb.JoinRoomRequest{})))
	assert.Equal(t, "not_found no_game", outcome(api.ListRooms(ctx, &lobbypb.ListRoomsRequest{Game: "chess"})))
	assert.Equal(t, "invalid_argument bad_text", outcome(api.CreateRoom(ctx, &lobbypb.CreateRoomRequest{Game: "arena", Title: "\x1b"})))
	assert.Equal(t, "ok", outcome(api.CreateRoom(ctx, &lobbypb.CreateRoomRequest{Game: "arena"})))
	assert.Equal(t, "resource_exhausted too_often", outcome(api.CreateRoom(ctx, &lobbypb.CreateRoomRequest{Game: "arena"})))
}

func post(t *testing.T, path, encoding string, body io.Reader) *httptest.ResponseRecorder {
	_, server := serve(t, nil)
	r, w := httptest.NewRequest(http.MethodPost, path, body), httptest.NewRecorder()
	r.Header.Set("Content-Type", "application/json")
	r.Header.Set("Content-Encoding", encoding)
	server.Config.Handler.ServeHTTP(w, r)
	return w
}

func TestALargeRequestIsNotReadToItsEnd(t *testing.T) {
	for _, path := range []string{lobbypb.LobbyListRoomsProcedure, "/grpc.health.v1.Health/Check"} {
		body := bytes.NewReader(make([]byte, 10*maxMessage))
		assert.Contains(t, post(t, path, "identity", body).Body.String(), "resource_exhausted")
		assert.Greater(t, body.Len(), 8*maxMessage, path)
	}
}

func TestACompressedRequestIsInflatedOnlyUpToTheLimit(t *testing.T) {
	padded := func(size int) string {
		var body bytes.Buffer
		z := gzip.NewWriter(&body)
		_, err := io.WriteString(z, "{}"+strings.Repeat(" ", size-2))
		require.NoError(t, errors.Join(err, z.Close()))
		return post(t, lobbypb.LobbyListRoomsProcedure, "gzip", &body).Body.String()
	}
	assert.JSONEq(t, `{"games":["arena"]}`, padded(maxMessage))
	assert.Regexp(t, "resource_exhausted.*"+errInflated.Error(), padded(10*maxMessage))
}

func TestTheProgramMaySayWhoCalls(t *testing.T) {
	_, server := serve(t, &Options{Caller: func(http.Header, string) (string, error) { return "", errors.New("log in first") }})
	_, err := lobbypb.NewLobbyClient(server.Client(), server.URL).ListRooms(t.Context(), &lobbypb.ListRoomsRequest{})
	assert.EqualError(t, err, "unauthenticated: log in first")

	for remote, want := range map[string]string{"192.0.2.1:5": "192.0.2.1", "[::ffff:192.0.2.1]:6": "192.0.2.1", "[2001:db8::7]:5": "2001:db8::/64", "@": "unknown"} {
		caller, _ := byAddress(nil, remote)
		assert.Equal(t, want, caller)
	}
}

func TestOnlyTheProgramGivesAKey(t *testing.T) {
	byLogin := func(h http.Header) (string, error) {
		if h.Get("Authorization") == "stale" {
			return "", errors.New("log in again")
		}
		return map[string]string{"secret": "Ann"}[h.Get("Authorization")], nil
	}
	for _, opts := range []*Options{nil, {Key: byLogin}} {
		l, server := serve(t, opts)
		held, err := l.QuickMatch(t.Context(), "arena", lobby.Guest{Name: "Ann", Key: "Ann"})
		require.NoError(t, err)
		join := func(login string) error {
			ctx, call := connect.NewClientContext(t.Context())
			call.RequestHeader().Set("Authorization", login)
			_, err := lobbypb.NewLobbyClient(server.Client(), server.URL).JoinRoom(ctx, &lobbypb.JoinRoomRequest{Code: held.Room.Code, Name: "Ann"})
			return err
		}
		assert.ErrorContains(t, join("Ann"), lobby.ErrFull.Error())
		if opts != nil {
			assert.NoError(t, join("secret"))
			assert.EqualError(t, join("stale"), "unauthenticated: log in again")
		}
	}
}
