//go:build !js

package main

import (
	"fmt"
	"net"
	"net/netip"
	"os/exec"
	"runtime"
)

// localAddress returns the address at which this machine can dial one of its own listeners.
func localAddress(listener net.Addr) string {
	at := netip.MustParseAddrPort(listener.String())
	if at.Addr().IsUnspecified() {
		return fmt.Sprint("127.0.0.1:", at.Port())
	}
	return at.String()
}

// inviteText tells the user how friends can reach a listener.
func inviteText(listener net.Addr) string {
	at := netip.MustParseAddrPort(listener.String())
	if at.Addr().IsLoopback() {
		return fmt.Sprintf("on your LAN can join if you start with -addr :%d", at.Port())
	}
	if at.Addr().IsUnspecified() {
		own, _ := net.InterfaceAddrs()
		for _, a := range own {
			if p, err := netip.ParsePrefix(a.String()); err == nil && p.Addr().Is4() && p.Addr().IsGlobalUnicast() {
				return fmt.Sprint("join at http://", netip.AddrPortFrom(p.Addr(), at.Port()))
			}
		}
		return fmt.Sprint("join at this machine's address, on port ", at.Port())
	}
	return fmt.Sprint("join at http://", at)
}

func openBrowser(url string) error {
	opener := exec.Command("xdg-open", url)
	switch runtime.GOOS {
	case "darwin":
		opener = exec.Command("open", url)
	case "windows":
		opener = exec.Command("rundll32", "url.dll,FileProtocolHandler", url)
	}
	if err := opener.Start(); err != nil {
		return err
	}
	go opener.Wait() //nolint:errcheck // it may last as long as the browser
	return nil
}
