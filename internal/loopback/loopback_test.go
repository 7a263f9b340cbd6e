package loopback

import (
	"net/url"
	"testing"
)

func TestOrHTTPS(t *testing.T) {
	for address, want := range map[string]bool{
		"https://shop.test": true, "http://LocalHost:8": true, "http://127.9.0.1": true, "http://[::1]:8": true,
		"https:///path": false, "http://shop.test": false, "http://localhost.shop.test": false, "http://localhoſt": false,
		"http://localhost@shop.test": false, "http://0.0.0.0": false, "ftp://localhost": false,
	} {
		if u, err := url.Parse(address); err != nil || OrHTTPS(u) != want {
			t.Errorf("%s: want %v (%v)", address, want, err)
		}
	}
}
