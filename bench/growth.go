package main

import "path/filepath"

func growth() []contest {
	return []contest{largeSource("growth/graph", graph), largeSource("growth/graph-beta", graphBeta), tenfold}
}

func largeSource(name, document string) contest {
	const twoGiB = 2 << 30
	return contest{name, func(l *lab) []entrant {
		return []entrant{l.generate("--out", l.document(document), "--out")}
	}, []goal{{memory, "--out", "", twoGiB}}}
}

var tenfold = contest{"growth/tenfold", func(l *lab) []entrant {
	copies := func(name, count string) entrant {
		source := filepath.Join(l.folder(), "openapi.json")
		l.run(l.root, "go", "run", "./bench/multiply", l.document(github), count, source)
		return l.generate(name, source, "--out")
	}
	return []entrant{copies("one copy", "1"), copies("ten copies", "10")}
}, []goal{{seconds, "ten copies", "one copy", 12}}}
