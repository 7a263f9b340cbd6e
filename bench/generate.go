package main

import (
	"os"
	"path/filepath"

	"github.com/tangram-gen/tangram-gen/loader/manifest/manifesttest"
)

// The entrants that more than one contest has.
const (
	ours              = "tangram-gen"
	openapiTypeScript = "openapi-typescript"
)

func generating() []contest {
	return []contest{
		typeScript("typescript/github", github),
		typeScript("typescript/stripe", stripe),
		goClient("go/stripe", stripe),
		python("python/github", github),
		python("python/stripe", stripe),
		everyTarget("out/github", github),
		smallSource,
		smallPackage,
	}
}

func (l *lab) generate(name, source, flag string) entrant {
	return l.program(name, l.generator(), "generate", source, flag, "client")
}

// node22 runs a Node peer on the Node that hey-api demands, which is also the faster.
func (l *lab) node22(name, program string, args ...string) entrant {
	return l.program(name, append([]string{l.tool("bin/node22"), l.tool("peers/node_modules/.bin/" + program)}, args...)...)
}

func (l *lab) openapiTypeScript(source string) entrant {
	return l.node22(openapiTypeScript, "openapi-typescript", source, "--output", "client.ts")
}

func typeScript(name, document string) contest {
	const heyAPI = "hey-api"
	return contest{name, func(l *lab) []entrant {
		source := l.document(document)
		return []entrant{
			l.generate(ours, source, "--typescript"),
			l.openapiTypeScript(source),
			l.node22(heyAPI, "openapi-ts", "--input", source, "--output", "client"),
		}
	}, []goal{{seconds, ours, openapiTypeScript, 1. / 3}, {seconds, ours, heyAPI, 1. / 10}}}
}

func goClient(name, document string) contest {
	return contest{name, func(l *lab) []entrant {
		source := l.document(document)
		return []entrant{l.program(ours, l.goGenerator(ours, source)...), l.program(oapiCodegen, l.goGenerator(oapiCodegen, source)...)}
	}, []goal{{seconds, ours, oapiCodegen, 1. / 5}}}
}

func python(name, document string) contest {
	const peer = "openapi-python-client"
	return contest{name, func(l *lab) []entrant {
		source := l.document(document)
		return []entrant{
			l.generate(ours, source, "--python"),
			l.program(peer, l.tool("peers/venv/bin/"+peer), "generate", "--path", source, "--output-path", "client",
				"--config", l.file("bench/peers/openapi-python-client.yaml")),
		}
	}, []goal{{seconds, ours, peer, 1. / 10}}}
}

func everyTarget(name, document string) contest {
	return contest{name, func(l *lab) []entrant {
		source := l.document(document)
		return []entrant{l.generate(ours, source, "--out"), l.openapiTypeScript(source)}
	}, []goal{{seconds, ours, openapiTypeScript, 1}, {memory, ours, openapiTypeScript, 2. / 3}}}
}

var smallSource = contest{"small/document", func(l *lab) (entrants []entrant) {
	for _, flag := range []string{"--go", "--python", "--typescript", "--out"} {
		entrants = append(entrants, l.generate(flag, l.file(smallDocument), flag))
	}
	return entrants
}, []goal{{seconds, "--go", "", .030}, {seconds, "--python", "", .030}, {seconds, "--typescript", "", .030}, {seconds, "--out", "", .030}}}

var smallPackage = contest{"small/package", func(l *lab) []entrant {
	source := l.offlinePackage()
	return []entrant{
		l.program(ours, l.generator(), "build", source, "--output", "graph.json"),
		l.program("tangram-app", l.tool("venv/bin/tangram-app"), "build", source, "--output", "graph.json"),
	}
}, []goal{{seconds, ours, "tangram-app", 1. / 3}}}

// offlinePackage copies the example package, with its schema as a local dependency.
func (l *lab) offlinePackage() string {
	dir := l.folder()
	l.check(os.CopyFS(filepath.Join(dir, "manifests"), os.DirFS(l.file("examples/orders/manifests"))))
	for name, text := range manifesttest.Project() {
		l.write(filepath.Join(dir, name), text)
	}
	return dir
}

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
