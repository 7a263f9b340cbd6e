package ir

import (
	"net/url"
	"slices"
	"strings"
)

// Origins returns the scheme and host of each URL that is not relative, sorted and without repeats.
// A template, such as https://{tenant}.example.com, stays whole.
func Origins(urls ...string) (origins []string) {
	for _, text := range urls {
		if u, err := url.Parse(text); err != nil {
			origins = append(origins, text)
		} else if u.Host != "" {
			origins = append(origins, strings.ToLower(u.Scheme+"://"+u.Host))
		}
	}
	slices.Sort(origins)
	return slices.Compact(origins)
}

// ServerOrigins returns the [Origins] of the graph's servers and of its bindings' own.
func (g *Graph) ServerOrigins() []string {
	servers := slices.Clone(g.Servers)
	for t := range g.Targets() {
		servers = append(servers, t.Binding.Servers...)
	}
	var urls []string
	for _, s := range servers {
		urls = append(urls, s.URL)
	}
	return Origins(urls...)
}
