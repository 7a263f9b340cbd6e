package ir

import (
	"reflect"
	"slices"
)

// issuesTokens reports whether a runtime may ask for the scheme's tokens: at the declared URL, or at the one that discovery gives its user.
func (s Scheme) issuesTokens() bool { return s.TokenURL != "" || s.DiscoveryURL != "" }

// Sendable returns a binding's alternatives as a request can meet them. OAuth schemes that are
// required together share one header, so they are one token, and any of them may give it. Each becomes
// an alternative with the scopes of all, and one that has a token URL comes first.
func (g *Graph) Sendable(alternatives [][]Credential) (sendable [][]Credential) {
	for _, together := range alternatives {
		if len(together) < 2 {
			sendable = append(sendable, together)
			continue
		}
		for _, split := range g.splitOAuth(together) {
			if !slices.ContainsFunc(sendable, func(known []Credential) bool { return reflect.DeepEqual(known, split) }) {
				sendable = append(sendable, split)
			}
		}
	}
	return sendable
}

func (g *Graph) splitOAuth(together []Credential) (split [][]Credential) {
	var first, later, others []Credential
	var scopes []string
	for _, c := range together {
		i := slices.IndexFunc(g.Schemes, func(s Scheme) bool { return s.Name == c.Scheme })
		switch {
		// A graph from before flows were kept knows an implicit flow only as Bearer.
		case i < 0 || g.Schemes[i].Kind != Bearer || g.Schemes[i].Signer != "" || c.In != InHeader || c.Wire != "Authorization":
			others = append(others, c)
			continue
		case g.Schemes[i].TokenURL != "":
			first = append(first, c)
		default:
			later = append(later, c)
		}
		scopes = append(scopes, c.Scopes...)
	}
	if len(first)+len(later) < 2 {
		return [][]Credential{together}
	}
	for _, c := range append(first, later...) {
		c.Scopes = sortedSet(slices.Clone(scopes))
		split = append(split, append([]Credential{c}, others...))
	}
	return split
}
