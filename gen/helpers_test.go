package gen

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// output builds an Output from pairs of path and content.
func output(dir, target string, pairs ...string) Output {
	out := Output{Dir: dir, Target: target}
	for pair := range slices.Chunk(pairs, 2) {
		out.Files = append(out.Files, File{Path: pair[0], Data: []byte(pair[1])})
	}
	return out
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func mustWrite(t testing.TB, outputs ...Output) Report {
	t.Helper()
	r, err := Write(outputs...)
	must(t, err)
	return r
}

func put(t testing.TB, dir, name, text string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o777))
	must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666))
}

// tree maps each file to its content, and each folder, with a final slash, to "".
func tree(t testing.TB, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	must(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, d fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return err
		}
		if !d.Type().IsRegular() {
			files[name+"/"] = ""
			return nil
		}
		data, err := os.ReadFile(filepath.Join(dir, name))
		files[name] = string(data)
		return err
	}))
	return files
}

func wantTree(t testing.TB, dir string, want map[string]string) {
	t.Helper()
	if got := tree(t, dir); !maps.Equal(got, want) {
		t.Fatalf("the folder holds\n%q\nwant\n%q", got, want)
	}
}

func wantNames(t testing.TB, dir, want string) {
	t.Helper()
	if got := strings.Join(slices.Sorted(maps.Keys(tree(t, dir))), " "); got != want {
		t.Fatalf("the folder holds %q, want %q", got, want)
	}
}

func wantChanges(t testing.TB, dir string, changes []Change, want string) {
	t.Helper()
	var got []string
	for _, c := range changes {
		got = append(got, filepath.ToSlash(strings.TrimPrefix(c.Path, dir))[1:]+" "+string(c.Status))
	}
	if strings.Join(got, ", ") != want {
		t.Fatalf("changes are %q, want %q", strings.Join(got, ", "), want)
	}
}

func wantError(t testing.TB, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Fatalf("error is %v, want one with %q", err, text)
	}
}
