package ir

import (
	"reflect"
	"slices"
)

// RawSecurity returns each way in which g's operations send credentials that any
// request to its server could use, for requests that the source does not describe.
func (g *Graph) RawSecurity() (security [][]Credential) {
	root := hostOf(g.Servers)
	for t := range g.Targets() {
		if own := hostOf(t.Binding.Servers); own != "" && root != "" && own != root {
			continue
		}
		for _, alternative := range t.Binding.Security {
			general := slices.Clone(alternative)
			for i := range general {
				general[i].Scopes = nil
			}
			placed := slices.ContainsFunc(general, func(c Credential) bool { return c.In == InPath || c.In == InField })
			known := slices.ContainsFunc(security, func(other []Credential) bool { return reflect.DeepEqual(other, general) })
			if len(general) > 0 && !placed && !known {
				security = append(security, general)
			}
		}
	}
	return security
}
