package search

import (
	"cmp"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/internal/tools/testenv"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader"
)

type labelled struct {
	document, query string
	routes          []string
	unlike          bool
}

func readQueries(t testing.TB, file string) []labelled {
	text, err := os.ReadFile("testdata/" + file)
	if err != nil {
		t.Fatal(err)
	}
	var queries []labelled
	document := ""
	for line := range strings.Lines(string(text)) {
		line = strings.TrimSpace(line)
		if name, ok := strings.CutPrefix(line, "@ "); ok {
			document = name
		} else if query, routes, ok := strings.Cut(line, " = "); ok && line[0] != '#' {
			query, unlike := strings.CutPrefix(query, "~")
			queries = append(queries, labelled{document, query, strings.Split(routes, " | "), unlike})
		}
	}
	return queries
}

var graphs = map[string]*ir.Graph{}

func load(t testing.TB, document string) *ir.Graph {
	if graphs[document] == nil {
		g, findings := loader.Load(t.Context(), testenv.Document(t, document), loader.Options{})
		if g == nil {
			t.Fatal(findings)
		}
		graphs[document] = g
	}
	return graphs[document]
}

// A ranker returns the routes of its first five results.
type ranker func(query string) []string

func ours(g *ir.Graph) ranker {
	x := Build(g)
	return func(query string) (routes []string) {
		for _, h := range x.Search(query, 5) {
			routes = append(routes, h.Method+" "+h.Path)
		}
		return routes
	}
}

// bm25 is the baseline: Okapi BM25 over names, paths, summaries and
// descriptions, with the same stemmer and stop words.
func bm25(g *ir.Graph) ranker {
	const k, b = 1.2, 0.75
	stems := func(text string) []string {
		words := slices.DeleteFunc(split(nil, text), func(w string) bool { return stopWords()[w] })
		for i, w := range words {
			words[i] = stem(w)
		}
		return words
	}
	var routes []string
	var lengths []float64
	counts, total := map[string]map[int]float64{}, 0.0
	for t := range g.Targets() {
		words := stems(strings.Join([]string{t.Action.Ref(), t.Binding.Path, Summary(t), prose(description(t), 1<<20)}, " "))
		for _, w := range words {
			if counts[w] == nil {
				counts[w] = map[int]float64{}
			}
			counts[w][len(routes)]++
		}
		routes, lengths, total = append(routes, t.Binding.Route()), append(lengths, float64(len(words))), total+float64(len(words))
	}
	n := float64(len(routes))
	return func(query string) []string {
		scores := map[string]float64{}
		for _, w := range stems(query) {
			found := float64(len(counts[w]))
			for i, count := range counts[w] {
				scores[routes[i]] += math.Log(1+(n-found+0.5)/(found+0.5)) * count * (k + 1) / (count + k*(1-b+b*lengths[i]*n/total))
			}
		}
		ranked := slices.Clone(routes)
		slices.SortStableFunc(ranked, func(a, b string) int { return cmp.Compare(scores[b], scores[a]) })
		return ranked[:5]
	}
}

type figures struct{ queries, unlike, first, inFive, unlikeInFive int }

func measure(t testing.TB, queries []labelled, build func(*ir.Graph) ranker, miss func(labelled, []string)) figures {
	var f figures
	rankers := map[string]ranker{}
	for _, q := range queries {
		g := load(t, q.document)
		if rankers[q.document] == nil {
			rankers[q.document] = build(g)
		}
		got := rankers[q.document](q.query)
		rank := slices.IndexFunc(got, func(route string) bool { return slices.Contains(q.routes, route) })
		f.queries++
		f.unlike += count(q.unlike)
		f.first += count(rank == 0)
		f.inFive += count(rank >= 0)
		f.unlikeInFive += count(rank >= 0 && q.unlike)
		if rank < 0 {
			miss(q, got)
		}
	}
	return f
}

func count(yes bool) int {
	if yes {
		return 1
	}
	return 0
}

func BenchmarkBuild(b *testing.B) {
	g := load(b, "github")
	for b.Loop() {
		Build(g)
	}
	b.ReportMetric(float64(len(Build(g).JSON())), "index-bytes")
}

// TestFigures measures what docs/reference/search.md reports; -v prints it.
func TestFigures(t *testing.T) {
	for file, least := range map[string]float64{"tuning.txt": 0.9, "held-out.txt": 0.85} {
		queries := readQueries(t, file)
		for _, q := range queries {
			for _, route := range q.routes {
				if _, err := load(t, q.document).Lookup(route); err != nil {
					t.Fatalf("%s: the label of %q: %v", file, q.query, err)
				}
			}
		}
		plain := measure(t, queries, bm25, func(labelled, []string) {})
		got := measure(t, queries, ours, func(q labelled, got []string) { t.Logf("missed %q: %q", q.query, got) })
		t.Logf("%s\nsearch %+v\nBM25   %+v", file, got, plain)
		if got.unlike*3 < got.queries {
			t.Errorf("%s: only %d of %d queries are worded unlike the document", file, got.unlike, got.queries)
		}
		if float64(got.inFive) < least*float64(got.queries) || got.inFive <= plain.inFive {
			t.Errorf("%s: %d of %d in the first five, want %.0f%% and more than BM25's %d", file, got.inFive, got.queries, 100*least, plain.inFive)
		}
	}
}

// TestFiguresWithPrerequisites measures how many right actions they push out of the first ten.
func TestFiguresWithPrerequisites(t *testing.T) {
	for file, mostLost := range map[string]int{"tuning.txt": 0, "held-out.txt": 1} {
		indexes, with, without, offered := map[string]*Index{}, 0, 0, 0
		for _, q := range readQueries(t, file) {
			if indexes[q.document] == nil {
				indexes[q.document] = Build(load(t, q.document))
			}
			isRight := func(h Hit) bool { return slices.Contains(q.routes, h.Method+" "+h.Path) }
			hits, matches := indexes[q.document].Search(q.query, 10), indexes[q.document].Matches(q.query)
			with += count(slices.ContainsFunc(hits, isRight))
			without += count(slices.ContainsFunc(matches[:min(10, len(matches))], isRight))
			offered += count(slices.ContainsFunc(hits, func(h Hit) bool { return h.NeededBy != "" }))
		}
		t.Logf("%s: %d succeed in the first ten, and %d without prerequisites; %d get some", file, with, without, offered)
		if without-with > mostLost || offered == 0 {
			t.Fail()
		}
	}
}
