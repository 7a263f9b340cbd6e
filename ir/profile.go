package ir

import (
	"fmt"
	"strings"
)

// DefaultProfile names the stored sign-in that was given no name.
const DefaultProfile = "default"

// CheckProfile refuses what cannot name a stored sign-in. The name is also a folder's, on any file system.
func CheckProfile(name string) error {
	const alphanumeric = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	if name == "" || len(name) > 64 || strings.Trim(name, alphanumeric+"-_.") != "" || strings.Trim(name, "-_.") != name {
		return fmt.Errorf("a profile's name is up to 64 letters and digits, with -, _ or . between them, unlike %.80q", name)
	}
	return nil
}

// SignInOrigins returns the origins that a stored sign-in holds its source to: that of its
// first server, or for a connector those of all its servers and of its token URL.
func (g *Graph) SignInOrigins() []string {
	switch {
	case g.Connector != nil && g.Connector.OAuth != nil:
		return append(g.ServerOrigins(), Origins(g.Connector.OAuth.TokenURL)...)
	case g.Connector != nil:
		return g.ServerOrigins()
	case len(g.Servers) > 0:
		return Origins(g.Servers[0].URL)
	}
	return nil
}
