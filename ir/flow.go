package ir

import (
	"maps"
	"slices"
)

// A Flow is one way to get an OAuth 2 scheme's token. Its URLs may be relative to
// the server, and are empty where the document has none or only a placeholder.
type Flow struct {
	Kind             FlowKind `json:"kind"`
	AuthorizationURL string   `json:"authorizationUrl,omitempty"`
	DeviceURL        string   `json:"deviceUrl,omitempty"`
	TokenURL         string   `json:"tokenUrl,omitempty"`
	RefreshURL       string   `json:"refreshUrl,omitempty"`
}

// A FlowKind is OpenAPI's name for an OAuth 2 grant.
type FlowKind string

// The kinds of flow.
const (
	FlowCode     FlowKind = "authorizationCode"
	FlowDevice   FlowKind = "deviceAuthorization"
	FlowPassword FlowKind = "password"
	FlowClient   FlowKind = "clientCredentials"
	FlowImplicit FlowKind = "implicit" // never run, but its URL often serves for a code too
)

// Flow returns the scheme's flow of a kind, or the zero Flow.
func (s Scheme) Flow(kind FlowKind) Flow {
	if i := slices.IndexFunc(s.Flows, func(f Flow) bool { return f.Kind == kind }); i >= 0 {
		return s.Flows[i]
	}
	return Flow{}
}

// IsOAuth reports whether the scheme's tokens come from an OAuth 2 or OpenID Connect provider.
func (s Scheme) IsOAuth() bool { return len(s.Flows) > 0 || s.DiscoveryURL != "" || s.TokenURL != "" }

// ScopesFor returns, sorted, the OAuth scopes that the wanted actions need of the given schemes, or of any if none
// is given. Of an action's alternatives it takes the one that opens fewest other actions, and then adds fewest scopes.
func (g *Graph) ScopesFor(wanted func(Target) bool, schemes ...string) []string {
	needed, opens := map[string]bool{}, map[string]int{}
	var choices [][][]string
	for t := range g.Targets() {
		if sets := scopeSets(t.Binding, schemes); len(sets) > 0 && wanted(t) {
			choices = append(choices, sets)
		} else {
			for _, scope := range slices.Concat(sets...) {
				opens[scope]++
			}
		}
	}
	// Actions that leave no choice go first, since their scopes may serve the rest.
	slices.SortStableFunc(choices, func(a, b [][]string) int { return len(a) - len(b) })
	cost := func(set []string) []int {
		var opened, added int
		for _, scope := range set {
			if !needed[scope] {
				opened, added = opened+opens[scope], added+1
			}
		}
		return []int{opened, added}
	}
	for _, sets := range choices {
		for _, scope := range slices.MinFunc(sets, func(a, b []string) int { return slices.Compare(cost(a), cost(b)) }) {
			needed[scope] = true
		}
	}
	return slices.Sorted(maps.Keys(needed))
}

// scopeSets returns the scopes of each of a binding's alternatives that has some for the schemes.
func scopeSets(b *Binding, schemes []string) (sets [][]string) {
	for _, together := range b.Security {
		var set []string
		for _, c := range together {
			if len(schemes) == 0 || slices.Contains(schemes, c.Scheme) {
				set = append(set, c.Scopes...)
			}
		}
		if len(set) > 0 {
			slices.Sort(set)
			sets = append(sets, slices.Compact(set))
		}
	}
	return sets
}
