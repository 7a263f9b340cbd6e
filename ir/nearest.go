package ir

import "strings"

// Nearest returns the candidate that name most likely misspells, or "".
func Nearest(name string, candidates []string) string {
	const mostEdits = 8
	want := []rune(strings.ToLower(name))
	best, limit := "", min(len(want)/3+1, mostEdits)
	for _, candidate := range candidates {
		have := []rune(strings.ToLower(candidate))
		if max(len(have)-len(want), len(want)-len(have)) > limit {
			continue
		}
		if d := editDistance(want, have); d <= limit {
			best, limit = candidate, d-1
		}
	}
	return best
}

func editDistance(a, b []rune) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range a {
		diagonal := row[0]
		row[0] = i + 1
		for j := range b {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
