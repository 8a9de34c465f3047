package main

import (
	"net"
	"testing"
)

type listenerAt struct {
	net.Listener
	ip string
}

func (l listenerAt) Addr() net.Addr { return &net.TCPAddr{IP: net.ParseIP(l.ip), Port: 8443} }

func TestLinksNameAHostThatABrowserCanOpen(t *testing.T) {
	for ip, want := range map[string]string{
		"::":        "https://localhost:8443",
		"0.0.0.0":   "https://localhost:8443",
		"127.0.0.1": "https://127.0.0.1:8443",
		"::1":       "https://[::1]:8443",
	} {
		if got := (listeners{"http": listenerAt{ip: "127.0.0.2"}, "https": listenerAt{ip: ip}}).url(); got != want {
			t.Errorf("on %s, links start %s, not %s", ip, got, want)
		}
	}
}
