package tree

import (
	"encoding/json"
	"os"
	"reflect"
	"testing"

	"github.com/tangram-gen/tangram-gen/internal/tools/testenv"
)

func document(t testing.TB, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(testenv.Document(t, name))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// JSON is YAML too, so one real document tries both readers.
func TestRealDocument(t *testing.T) {
	data := string(document(t, "stripe.com.json"))
	root := mustParse(t, data)
	if !reflect.DeepEqual(standard(t, string(root.JSON())), standard(t, data)) {
		t.Error("the tree differs from what encoding/json reads")
	}
	if mustParse(t, "---\n"+data).JSON() != root.JSON() {
		t.Error("the tree differs when read as YAML")
	}
}

func BenchmarkGitHub(b *testing.B) {
	data := document(b, "github")
	run := func(name string, read func() error) {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(data)))
			b.ReportAllocs()
			for b.Loop() {
				if err := read(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
	run("tree", func() error {
		_, findings := Parse("github", data)
		return findings.Err()
	})
	run("encoding-json", func() error { return json.Unmarshal(data, new(any)) })
}
