package origin

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func admits(admit func(http.ResponseWriter, *http.Request) bool, server, page string) bool {
	r := httptest.NewRequest(http.MethodGet, server, nil)
	r.Header.Set("Origin", page)
	return admit(httptest.NewRecorder(), r)
}

func TestPolicy(t *testing.T) {
	for _, c := range []struct {
		server, page, listed string
		sameOrigin, sameHost bool
	}{
		{"https://game.example", "", "", true, true},
		{"https://game.example", "https://GAME.example:443", "", true, true},
		{"http://game.example", "https://game.example", "", true, true},
		{"https://game.example", "http://game.example", "", false, true},
		{"https://game.example:4433", "https://game.example", "", false, true},
		{"http://[::1]:80", "http://[::1]", "", true, true},
		{"https://127.0.0.1:4433", "http://localhost:8080", "", false, true},
		{"https://game.example", "http://localhost", "", false, false},
		{"https://game.example", "https://game.example.test", "", false, false},
		{"https://game.example", "https://game.example@other.test", "", false, false},
		{"https://game.example", "null", "", false, false},
		{"https://game.example", "null", "*", true, true},
		{"https://game.example", "https://cdn.test", "https://cdn.test", true, true},
		{"https://game.example", "http://cdn.test", "https://cdn.test", false, false},
		{"https://game.example", "https://cdn.test:8", "https://cdn.test", false, false},
		{"https://game.example", "https://a.b.cdn.test", "https://*.cdn.test", true, true},
		{"https://game.example", "https://cdn.test", "https://*.cdn.test", false, false},
		{"https://game.example", "https://notcdn.test", "https://*.cdn.test", false, false},
	} {
		p, err := NewPolicy(strings.Fields(c.listed))
		require.NoError(t, err)
		assert.Equal(t, c.sameOrigin, admits(p.AdmitSameOrigin, c.server, c.page), "same origin: %+v", c)
		assert.Equal(t, c.sameHost, admits(p.AdmitSameHost, c.server, c.page), "same host: %+v", c)
	}
}

func TestMistakenOriginsAreReported(t *testing.T) {
	for _, text := range []string{"", "game.example", "https://game.example/", "https://*game.example", "https://*"} {
		_, err := NewPolicy([]string{text})
		assert.ErrorContains(t, err, "is not an origin", text)
	}
}

func FuzzOrigin(f *testing.F) {
	f.Add("https://game.example:443")
	f.Add("https://a.cdn.test")
	f.Add("https://game.example#.cdn.test")
	p, err := NewPolicy([]string{"https://*.cdn.test"})
	require.NoError(f, err)
	f.Fuzz(func(t *testing.T, page string) {
		if admits(p.AdmitSameOrigin, "https://game.example", page) {
			assert.Regexp(t, `^$|^https://(game\.example|[^/@#?]*\.cdn\.test)(:|:443)?$`, strings.ToLower(page))
		}
	})
}
