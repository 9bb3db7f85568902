package origin

import (
	"cmp"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// Policy allows the server's own pages and those on a list.
type Policy struct {
	everyone bool
	listed   []site
}

// site is an origin in lower case, with its port spelled out.
type site struct{ scheme, host, port string }

// NewPolicy takes origins of the forms "https://game.example",
// "https://*.game.example:8443" and "*".
func NewPolicy(origins []string) (Policy, error) {
	var p Policy
	for _, text := range origins {
		if text == "*" {
			p.everyone = true
			continue
		}
		s, ok := parse(text)
		if !ok || strings.Contains(strings.TrimPrefix(s.host, "*."), "*") {
			return Policy{}, fmt.Errorf(`%q is not an origin: write "https://game.example", "https://*.game.example" or "*"`, text)
		}
		p.listed = append(p.listed, s)
	}
	return p, nil
}

// AdmitSameOrigin reports whether the request's page is listed or has the same
// origin as the server, and answers 403 if not.
func (p Policy) AdmitSameOrigin(w http.ResponseWriter, r *http.Request) bool {
	return p.admit(w, r, func(page, server site) bool {
		// Without TLS here, a proxy may have terminated it: the scheme is unknown.
		return page == server && (r.TLS == nil || page.scheme == "https")
	})
}

// AdmitSameHost is like [Policy.AdmitSameOrigin] for a port that serves no
// pages: they may come from any port of the same host.
func (p Policy) AdmitSameHost(w http.ResponseWriter, r *http.Request) bool {
	return p.admit(w, r, func(page, server site) bool {
		return page.host == server.host || Loopback(page.host) && Loopback(server.host)
	})
}

func (p Policy) admit(w http.ResponseWriter, r *http.Request, isOwn func(page, server site) bool) bool {
	header := r.Header.Get("Origin")
	if header == "" || p.everyone {
		return true
	}
	if page, ok := parse(header); ok {
		server, _ := parse(page.scheme + "://" + r.Host)
		if isOwn(page, server) || slices.ContainsFunc(p.listed, page.matches) {
			return true
		}
	}
	http.Error(w, "pages of this origin may not connect; add it to the listener's Origins", http.StatusForbidden)
	return false
}

// Loopback reports whether a host name or IP address means this machine.
func Loopback(host string) bool {
	ip, _ := netip.ParseAddr(host)
	return ip.IsLoopback() || strings.EqualFold(host, "localhost")
}

// matches reports whether s equals a pattern, whose host may start with a wildcard.
func (s site) matches(pattern site) bool {
	if domain, wild := strings.CutPrefix(pattern.host, "*"); wild && strings.HasSuffix(s.host, domain) {
		s.host = pattern.host
	}
	return s == pattern
}

var defaultPorts = map[string]string{"http": "80", "https": "443"}

func parse(text string) (site, bool) {
	text = strings.ToLower(text)
	u, err := url.Parse(text)
	if err != nil || u.Hostname() == "" || text != u.Scheme+"://"+u.Host {
		return site{}, false
	}
	return site{u.Scheme, u.Hostname(), cmp.Or(u.Port(), defaultPorts[u.Scheme])}, true
}
