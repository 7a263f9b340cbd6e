package tangram

import (
	"fmt"
	"strings"
)

// didYouMean returns a hint at the candidate nearest to name, or "" if none is near.
func didYouMean(name string, candidates []string) string {
	folded := foldName(name)
	best, bound := "", len(folded)/3+2
	for _, candidate := range candidates {
		other := foldName(candidate)
		if len(folded) > 256 || len(other)-len(folded) >= bound || len(folded)-len(other) >= bound {
			continue
		}
		if d := editDistance(folded, other); d < bound && d < max(len(folded), 1) {
			best, bound = candidate, d
		}
	}
	if best == "" {
		return ""
	}
	return fmt.Sprintf(" (did you mean %q?)", best)
}

// foldName makes perPage, per_page and Per-Page the same.
func foldName(name string) []rune {
	return []rune(strings.ToLower(strings.ReplaceAll(strings.ReplaceAll(name, "_", ""), "-", "")))
}

func editDistance(a, b []rune) int {
	costs := make([]int, len(b)+1)
	for j := range costs {
		costs[j] = j
	}
	for i := range a {
		diagonal := costs[0]
		costs[0] = i + 1
		for j := range b {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, costs[j+1] = costs[j+1], min(diagonal, costs[j]+1, costs[j+1]+1)
		}
	}
	return costs[len(b)]
}
