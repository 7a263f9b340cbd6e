package main

import (
	"os"
	"path/filepath"

	"github.com/tangram-gen/tangram-gen/loader/manifest/manifesttest"
)

// The candidates that more than one benchmark has.
const (
	ours              = "tangram-gen"
	openapiTypeScript = "openapi-typescript"
	heyAPI            = "hey-api"
)

func generating() []benchmark {
	return []benchmark{
		typeScript("typescript/github", github, 20),
		typeScript("typescript/stripe", stripe, 3),
		goClient("go/stripe", stripe),
		python("python/github", github),
		python("python/stripe", stripe),
		everyTarget("out/github", github),
		unchanged("unchanged/github/out", github, "--out"),
		unchanged("unchanged/github/typescript", github, "--typescript"),
		smallSource,
		smallPackage,
	}
}

func (w *workspace) generate(name, source, flag string) candidate {
	return w.program(name, w.generator(), "generate", source, flag, "client")
}

// node22 is the command that runs a Node peer on the Node that hey-api requires, which is also the faster.
func (w *workspace) node22(program string, args ...string) []string {
	return append([]string{w.tool("bin/node22"), w.tool("peers/node_modules/.bin/" + program)}, args...)
}

func (w *workspace) openapiTypeScript(source string) candidate {
	return w.program(openapiTypeScript, w.node22("openapi-typescript", source, "--output", "client.ts")...)
}

func typeScript(name, document string, timesAsFast float64) benchmark {
	return benchmark{name, func(w *workspace) []candidate {
		source := w.document(document)
		return append([]candidate{
			w.generate(ours, source, "--typescript"), w.openapiTypeScript(source), w.program(heyAPI, w.heyAPIGenerator(source)...),
		}, w.floors(source, "--typescript")...)
	}, []goal{{seconds, ours, openapiTypeScript, 1 / timesAsFast}, {seconds, ours, heyAPI, 1. / 10}}}
}

// heyAPIGenerator is the command that writes a client to the folder client.
func (w *workspace) heyAPIGenerator(source string) []string {
	return w.node22("openapi-ts", "--input", source, "--output", "client")
}

func goClient(name, document string) benchmark {
	return benchmark{name, func(w *workspace) []candidate {
		source := w.document(document)
		return []candidate{w.program(ours, w.goGenerator(ours, source)...), w.program(oapiCodegen, w.goGenerator(oapiCodegen, source)...)}
	}, []goal{{seconds, ours, oapiCodegen, 1. / 5}}}
}

func python(name, document string) benchmark {
	const peer = "openapi-python-client"
	return benchmark{name, func(w *workspace) []candidate {
		source := w.document(document)
		return []candidate{
			w.generate(ours, source, "--python"),
			w.program(peer, w.tool("peers/venv/bin/"+peer), "generate", "--path", source, "--output-path", "client",
				"--config", w.file("bench/peers/openapi-python-client.yaml")),
		}
	}, []goal{{seconds, ours, peer, 1. / 10}}}
}

func everyTarget(name, document string) benchmark {
	return benchmark{name, func(w *workspace) []candidate {
		source := w.document(document)
		return append([]candidate{w.generate(ours, source, "--out"), w.openapiTypeScript(source)}, w.floors(source, "--out")...)
	}, []goal{{seconds, ours, openapiTypeScript, 1. / 8}, {memory, ours, openapiTypeScript, 2. / 3}}}
}

// unchanged runs again on a folder that is up to date.
func unchanged(name, document, flag string) benchmark {
	return benchmark{name, func(w *workspace) []candidate {
		dir, source := w.folder(), w.document(document)
		again := func(name string, more ...string) candidate {
			argv := append([]string{w.generator(), "generate", source, flag, "client"}, more...)
			return candidate{name, func() (cost, error) { return timed(w.command(dir, argv...)) }}
		}
		w.run(dir, w.generator(), "generate", source, flag, "client")
		return []candidate{again("generate"), again("--check", "--check"), again("--no-cache", "--no-cache"), w.floor(hashing, "hash", source, dir)}
	}, []goal{{seconds, "generate", hashing, 3}, {seconds, "--check", hashing, 3}}}
}

var smallSource = benchmark{"small/document", func(w *workspace) (candidates []candidate) {
	for _, flag := range []string{"--go", "--python", "--typescript", "--out"} {
		candidates = append(candidates, w.generate(flag, w.file(smallDocument), flag))
	}
	return append(candidates, w.generateAsReleased(w.file(smallDocument)))
}, []goal{{seconds, "--go", "", .030}, {seconds, "--python", "", .030}, {seconds, "--typescript", "", .030}, {seconds, "--out", release, .5}}}

func (w *workspace) generateAsReleased(source string) candidate {
	return w.program(release, w.released(), "generate", source, "--out", "client")
}

var smallPackage = benchmark{"small/package", func(w *workspace) []candidate {
	source := w.offlinePackage()
	return []candidate{
		w.program(ours, w.generator(), "build", source, "--output", "graph.json"),
		w.program("tangram-app", w.tool("venv/bin/tangram-app"), "build", source, "--output", "graph.json"),
	}
}, []goal{{seconds, ours, "tangram-app", 1. / 3}}}

// offlinePackage copies the example package, with its schema as a local dependency.
func (w *workspace) offlinePackage() string {
	dir := w.folder()
	w.check(os.CopyFS(filepath.Join(dir, "manifests"), os.DirFS(w.file("examples/orders/manifests"))))
	for name, text := range manifesttest.Project() {
		w.write(filepath.Join(dir, name), text)
	}
	return dir
}

func growth() []benchmark {
	return []benchmark{largeSource, largestSource, tenfold}
}

var largeSource = benchmark{"growth/graph", func(w *workspace) []candidate {
	source := w.document(graph)
	return append([]candidate{w.generate("--out", source, "--out"), w.generateAsReleased(source)}, w.floors(source, "--out")...)
}, []goal{{seconds, "--out", release, .5}, {memory, "--out", release, .5}}}

var largestSource = benchmark{"growth/graph-beta", func(w *workspace) []candidate {
	return []candidate{w.generate("--out", w.document(graphBeta), "--out")}
}, []goal{{memory, "--out", "", 2 << 30}}}

var tenfold = benchmark{"growth/tenfold", func(w *workspace) []candidate {
	copies := func(name, count string) candidate {
		source := filepath.Join(w.folder(), "openapi.json")
		w.run(w.root, "go", "run", "./bench/multiply", w.document(github), count, source)
		return w.generate(name, source, "--out")
	}
	return []candidate{copies("one copy", "1"), copies("ten copies", "10")}
}, []goal{{seconds, "ten copies", "one copy", 12}}}
