package pack

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

func keyAt(i int) string { return fmt.Sprintf("Notes.Get%d%s", i, []string{"", `"\`, "é\u0085"}[i%3]) }

// tableOf returns a table in which each binding has a schema of its own. Binding i takes a number up to i.
func tableOf(bindings int) []byte {
	var index, entries, schemas []string
	for i := range bindings {
		key, _ := json.Marshal(keyAt(i))
		index = append(index, fmt.Sprintf("\n"+`%s:["","","",%[1]s,"","GET /notes/%d"]`, key, i))
		entries = append(entries, fmt.Sprintf("\n"+`%s:{"ref":%[1]s,"method":"GET","path":"/notes/%d","effect":"Stateless",`+
			`"inputs":[{"name":"n","in":"query","style":"form","schema":{"$ref":%[1]s}}]}`, key, i))
		schemas = append(schemas, fmt.Sprintf("\n"+`%s:{"maximum":%d}`, key, i))
	}
	return fmt.Appendf(nil, "{\"format\":\"1\",\n\"api\":{\"server\":{\"url\":\"https://notes.test\"}},\n\"index\":{%s\n},\n\"bindings\":{%s\n},\n\"schemas\":{%s\n}}\n",
		strings.Join(index, ","), strings.Join(entries, ","), strings.Join(schemas, ","))
}

// clientOf answers each call with its own URL.
func clientOf(packed []byte) *tangram.Client {
	return tangram.NewClient(tangram.NewPackedTable(packed), tangram.WithMiddleware(
		func(req *http.Request, _ func(*http.Request) (*http.Response, error)) (*http.Response, error) {
			return &http.Response{StatusCode: http.StatusOK, Header: http.Header{}, Body: io.NopCloser(strings.NewReader(req.URL.RequestURI()))}, nil
		}))
}

func TestAPackedTableIsAGzipFileOfItsText(t *testing.T) {
	tiny := "{\"format\":\"1\",\n\"schemas\":{" + strings.Repeat("\n\"a\":{},", 1<<20) + "\n\"b\":{}\n}}\n"
	for _, text := range [][]byte{tableOf(0), tableOf(1), tableOf(2000), []byte(tiny)} {
		reader, err := gzip.NewReader(bytes.NewReader(Table(text)))
		if err != nil {
			t.Fatal(err)
		}
		if got, err := io.ReadAll(reader); err != nil || !bytes.Equal(got, text) {
			t.Errorf("got %d of %d bytes, %v", len(got), len(text), err)
		}
	}
}

// Users commit the file, and check it on other machines. A new version of the compressor may change it.
func TestTheBytesAreTheSameEverywhere(t *testing.T) {
	const want = "abeda5688f6137d5ef5b64be12e40f401f34f671582c9efa775d26e187e2d055"
	if got := fmt.Sprintf("%x", sha256.Sum256(Table(tableOf(12000)))); got != want {
		t.Errorf("got %s", got)
	}
}

func TestTheRuntimeFindsEveryEntry(t *testing.T) {
	const bindings = 2000
	c := clientOf(Table(tableOf(bindings)))
	for i := range bindings {
		var got string
		err := c.Invoke(t.Context(), keyAt(i), map[string]int{"n": i}, &got, nil)
		if want := fmt.Sprintf("/notes/%d?n=%[1]d", i); err != nil || got != want {
			t.Fatalf("got %q, %v; want %s", got, err, want)
		}
		if err := c.Invoke(t.Context(), keyAt(i), map[string]int{"n": i + 1}, nil, nil); tangram.CodeOf(err) != tangram.CodeInvalidInput {
			t.Fatalf("%s takes too much: %v", keyAt(i), err)
		}
	}
	if all, err := c.Actions(); len(all) != bindings {
		t.Errorf("%d actions, %v", len(all), err)
	}
	if err := c.Invoke(t.Context(), "Notes.Get", nil, nil, nil); tangram.CodeOf(err) != tangram.CodeUnknownBinding {
		t.Errorf("a key that is not there: %v", err)
	}
}

func TestADamagedFileFailsEveryCall(t *testing.T) {
	packed := Table(tableOf(3))
	for i := range packed {
		changed := slices.Clone(packed)
		changed[i] ^= 1 << (i % 8)
		for what, damaged := range map[string][]byte{"changed": changed, "cut": packed[:i]} {
			if err := clientOf(damaged).Err(); tangram.CodeOf(err) != tangram.CodeGraphInvalid {
				t.Fatalf("%s at %d: %v", what, i, err)
			}
		}
	}
}
