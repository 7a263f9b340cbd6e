// Package loopback says which hosts are this machine, going by their spelling alone.
package loopback

import (
	"net"
	"net/url"
	"strings"
)

// Is reports whether host, which has no port, is localhost or a loopback address.
func Is(host string) bool {
	return strings.ToLower(host) == "localhost" || net.ParseIP(host).IsLoopback()
}

// OrHTTPS reports whether no network would see a request to u in the clear.
func OrHTTPS(u *url.URL) bool {
	return u.Scheme == "https" && u.Hostname() != "" || u.Scheme == "http" && Is(u.Hostname())
}
