package servers

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/internal/tools/testenv"
)

func TestPythonScript(t *testing.T) {
	shop, h := startFastAPI(t)
	parcel := object{"kind": "parcel", "grams": 5}
	h.post("/items", object{"name": "Atlas", "price": price, "description": "old", "tags": []string{"books"}, "delivery": parcel})
	h.post("/items", object{"name": "Leaflet", "price": "1.10", "description": "old", "tags": []string{"books"}})

	dir := t.TempDir()
	for _, name := range []string{"sale.py", "spans.py"} {
		writeFile(t, filepath.Join(dir, name), readFile(t, filepath.Join(testenv.Root(t), "examples/python", name)))
	}
	testenv.Run(t, dir, []string{"TANGRAM_HOME=" + dir + "/home"},
		generator, "generate", shop.url+"/openapi.json", "--name", "shop", "--python", "shop", "--bare")
	t.Run("types", func(t *testing.T) {
		testenv.Run(t, dir, nil, testenv.Tool(t, "mypy"), "--strict", "sale.py")
	})

	script := program{path: python(t), dir: dir, env: []string{"SHOP_USER=" + username, "SHOP_PASSWORD=" + password}}
	got, err := script.command([]string{"-u", "sale.py", shop.url, "books", "2.08"}).CombinedOutput()
	const want = `span Token.Login 200
span Items.List 200
span Items.Update 200
Atlas: 1234567890123456.78 -> 1234567890123454.70
span Items.Update 422
Leaflet: not changed: Value error, a price cannot be negative
`
	lines := slices.Compact(slices.Collect(strings.Lines(string(got)))) // a list may take several requests
	if err != nil || strings.Join(lines, "") != want {
		t.Errorf("sale.py: %v; it printed\n%s\nwant\n%s", err, got, want)
	}
	h.stored(h.get("/items/1"), object{"price": "1234567890123454.70", "description": nil, "delivery": parcel})
	h.stored(h.get("/items/2"), object{"price": "1.10", "description": "old"})
}
