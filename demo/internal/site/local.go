package site

import (
	"net/http"
	"net/netip"
	"net/url"
)

// InspectorPath is where the inspector is served.
const InspectorPath = "/debug/oyako/"

// isLocal reports whether a request is from this machine and for it, with no proxy in between.
// It checks the Host header too, because another site can point its own name at loopback (DNS rebinding).
func isLocal(r *http.Request) bool {
	from, _ := netip.ParseAddrPort(r.RemoteAddr)
	host := (&url.URL{Host: r.Host}).Hostname()
	to, _ := netip.ParseAddr(host)
	return from.Addr().IsLoopback() && (to.IsLoopback() || host == "localhost") && r.Header.Get("Forwarded")+r.Header.Get("X-Forwarded-For") == ""
}

func localOnly(next http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if !isLocal(r) {
			http.Error(w, "the inspector is served only to the machine that it runs on", http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, r)
	}
}
