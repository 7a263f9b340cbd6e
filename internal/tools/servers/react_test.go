package servers

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/tangram-gen/tangram-gen/internal/tools/testenv"
)

// TestFastAPIFromReact builds examples/react as its README says, and uses it in Chromium.
func TestFastAPIFromReact(t *testing.T) {
	dir := begin(t)
	chromium := testenv.Tool(t, "chromium")
	address, port := freeAddress(t)
	s := &server{url: "http://" + address}
	writeFile(t, dir+"/main.py", readFile(t, testdata(t, "fastapi/main.py")))
	program{path: installed(t, "servers/bin/uvicorn"), dir: dir}.serve(t, s.url, "main:app", "--host", "127.0.0.1", "--port", port)
	h := s.plain(t, "")
	s.auth = fmt.Sprint("Bearer ", at(h.post("/token", "username="+username+"&password="+password), "access_token"))
	for i := range 9 {
		h.post("/items", object{"name": fmt.Sprint("item ", i+1), "price": "1.10"})
	}

	page := copyReactExample(t)
	testenv.Run(t, page, nil, generator, "generate", s.url+"/openapi.json", "--name", "shop", "--typescript", "src/shop", "--bare", "--with", "zod,query")
	testenv.Run(t, page, nil, testenv.Tool(t, "tsc"))
	writeFile(t, page+"/use.mjs", readFile(t, testdata(t, "fastapi/use-react.mjs")))
	playwright := installed(t, "node/node_modules/playwright-core")
	testenv.Run(t, page, []string{"SHOP_URL=" + s.url}, testenv.Tool(t, "node"), "use.mjs", playwright, chromium)
	h.stored(h.get("/items/10"), object{"name": "Teapot", "price": price, "tags": []string{"sale"}})
}

// copyReactExample returns a copy of the example's own files, with the pinned packages in place of an npm install.
func copyReactExample(t *testing.T) string {
	page, example := t.TempDir(), filepath.Join(testenv.Root(t), "examples/react")
	for _, name := range []string{"package.json", "tsconfig.json", "vite.config.js", "index.html", "src/main.tsx", "src/items.tsx"} {
		writeFile(t, filepath.Join(page, name), readFile(t, filepath.Join(example, name)))
	}
	must(t, os.Mkdir(page+"/node_modules", 0o755)) // its own, since Vite writes there
	for _, name := range []string{"@tanstack", "@types", "@vitejs", "react", "react-dom", "vite", "zod"} {
		must(t, os.Symlink(installed(t, "web/node_modules/"+name), filepath.Join(page, "node_modules", name)))
	}
	return page
}
