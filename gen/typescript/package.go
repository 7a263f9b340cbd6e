package typescript

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/tangram-gen/tangram-gen/gen"
)

// Node would import its own module in place of a package with one of these names.
const nodeModules = " assert buffer cluster console constants crypto dgram dns domain events fs http http2 https " +
	"inspector module net os path process punycode querystring readline repl stream sys timers tls tty url util v8 vm wasi zlib "

// packageName returns a name that npm accepts. It keeps a scope, as in "@acme/shop".
func packageName(name string) string {
	if scope, rest, ok := strings.Cut(name, "/"); ok && strings.HasPrefix(scope, "@") {
		return "@" + npmWord(scope) + "/" + npmWord(rest)
	}
	name = npmWord(name)
	if name == runtimePackage || strings.Contains(nodeModules, " "+name+" ") {
		return name + "-client"
	}
	return name
}

func npmWord(text string) string {
	const longest = 100
	words := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return r > 'z' || !isWordByte(byte(r)) && r != '.' })
	word := strings.Join(words, "-")
	return cmp.Or(strings.Trim(word[:min(len(word), longest)], "-._"), "api")
}

// The exports are a pattern, because the file is written once and resources come and go.
// A Node that can require ESM matches "module-sync", so a program has one copy of the error classes.
// The empty package.json makes its folder CommonJS. Only a compiler that ignores exports reads typesVersions.
const packageJSON = `{
  "name": %s,
  "version": "0.1.0",
  "description": %s,
  "type": "module",
  "sideEffects": false,
  "engines": { "node": ">=20.3" },
  "files": ["dist"],
  "types": "./dist/index.d.ts",
  "typesVersions": { "*": { "*": ["./dist/*", "./*"] } },
  "exports": {
    ".": {
      "require": { "module-sync": "./dist/index.js", "default": "./dist/cjs/index.js" },
      "default": "./dist/index.js"
    },
    "./package.json": "./package.json",
    "./*": {
      "require": { "module-sync": "./dist/*.js", "default": "./dist/cjs/*.js" },
      "default": "./dist/*.js"
    }
  },
  "scripts": {
    "build": "tsc -p . && npm run build:cjs",
    "build:cjs": "tsc -p . --module commonjs --outDir dist/cjs --noCheck && node -e \"fs.writeFileSync('dist/cjs/package.json', '{}')\"",
    "prepack": "npm run build"
  },%s
  "devDependencies": { "typescript": ">=5.9" }
}
`

// peers returns the lines of package.json for what the user's project supplies.
func (g *generator) peers() string {
	var peers []string
	var meta string
	if g.ImportRuntime { // optional, so that npm does not look for it in a registry
		peers = append(peers, quote(runtimePackage)+`: "*"`)
		meta = "\n  " + `"peerDependenciesMeta": { "` + runtimePackage + `": { "optional": true } },`
	}
	for _, m := range g.wanted() {
		peers = append(peers, quote(m.peer)+": "+quote(m.versions))
	}
	if len(peers) == 0 {
		return ""
	}
	return "\n  " + `"peerDependencies": { ` + strings.Join(peers, ", ") + " }," + meta
}

const tsconfigJSON = `{
  "compilerOptions": {
    "target": "ES2022",
    "module": "NodeNext",
    "lib": ["ES2022", "DOM"],
    "types": [],
    "rootDir": "src",
    "outDir": "dist",
    "declaration": true,
    "strict": true,
    "skipLibCheck": true
  },
  "include": ["src"]
}
`

func (g *generator) packageFiles() []gen.File {
	if g.Bare {
		return nil
	}
	manifest := fmt.Appendf(nil, packageJSON, quote(g.pkg), quote("A client for "+g.title().Line()), g.peers())
	return []gen.File{
		{Path: "package.json", Data: manifest, Seed: true},
		{Path: "tsconfig.json", Data: []byte(tsconfigJSON), Seed: true},
	}
}
