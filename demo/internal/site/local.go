package site

import (
	"net/http"
	"net/netip"
	"net/url"
)

// InspectorPath is where the inspector is served.
const InspectorPath = "/debug/oyako/"

// local reports whether a request is from this machine and for it, with no proxy in between. The
// host counts because a page elsewhere may make its own name stand for the loopback address.
func local(r *http.Request) bool {
	from, _ := netip.ParseAddrPort(r.RemoteAddr)
	host := (&url.URL{Host: r.Host}).Hostname()
	to, _ := netip.ParseAddr(host)
	return from.Addr().IsLoopback() && (to.IsLoopback() || host == "localhost") && r.Header.Get("Forwarded")+r.Header.Get("X-Forwarded-For") == ""
}

func localOnly(next http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if !local(r) {
			http.Error(w, "the inspector is served only to the machine that it runs on", http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, r)
	}
}
