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
)

func generating() []benchmark {
	return []benchmark{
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

func (w *workspace) generate(name, source, flag string) candidate {
	return w.program(name, w.generator(), "generate", source, flag, "client")
}

// node22 runs a Node peer on the Node that hey-api requires, which is also the faster.
func (w *workspace) node22(name, program string, args ...string) candidate {
	return w.program(name, append([]string{w.tool("bin/node22"), w.tool("peers/node_modules/.bin/" + program)}, args...)...)
}

func (w *workspace) openapiTypeScript(source string) candidate {
	return w.node22(openapiTypeScript, "openapi-typescript", source, "--output", "client.ts")
}

func typeScript(name, document string) benchmark {
	const heyAPI = "hey-api"
	return benchmark{name, func(w *workspace) []candidate {
		source := w.document(document)
		return []candidate{
			w.generate(ours, source, "--typescript"),
			w.openapiTypeScript(source),
			w.node22(heyAPI, "openapi-ts", "--input", source, "--output", "client"),
		}
	}, []goal{{seconds, ours, openapiTypeScript, 1. / 3}, {seconds, ours, heyAPI, 1. / 10}}}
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
		return []candidate{w.generate(ours, source, "--out"), w.openapiTypeScript(source)}
	}, []goal{{seconds, ours, openapiTypeScript, 1}, {memory, ours, openapiTypeScript, 2. / 3}}}
}

var smallSource = benchmark{"small/document", func(w *workspace) (candidates []candidate) {
	for _, flag := range []string{"--go", "--python", "--typescript", "--out"} {
		candidates = append(candidates, w.generate(flag, w.file(smallDocument), flag))
	}
	return candidates
}, []goal{{seconds, "--go", "", .030}, {seconds, "--python", "", .030}, {seconds, "--typescript", "", .030}, {seconds, "--out", "", .030}}}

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
	return []benchmark{largeSource("growth/graph", graph), largeSource("growth/graph-beta", graphBeta), tenfold}
}

func largeSource(name, document string) benchmark {
	const twoGiB = 2 << 30
	return benchmark{name, func(w *workspace) []candidate {
		return []candidate{w.generate("--out", w.document(document), "--out")}
	}, []goal{{memory, "--out", "", twoGiB}}}
}

var tenfold = benchmark{"growth/tenfold", func(w *workspace) []candidate {
	copies := func(name, count string) candidate {
		source := filepath.Join(w.folder(), "openapi.json")
		w.run(w.root, "go", "run", "./bench/multiply", w.document(github), count, source)
		return w.generate(name, source, "--out")
	}
	return []candidate{copies("one copy", "1"), copies("ten copies", "10")}
}, []goal{{seconds, "ten copies", "one copy", 12}}}
