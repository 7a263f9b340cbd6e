package manifest_test

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/loader/manifest"
	"github.com/tangram-gen/tangram-gen/loader/manifest/manifesttest"
)

type entry struct{ name, text string }

func zipOf(t *testing.T, entries ...entry) []byte {
	t.Helper()
	var buf bytes.Buffer
	archive := zip.NewWriter(&buf)
	for _, e := range entries {
		w, err := archive.Create(e.name)
		must(t, err)
		_, err = w.Write([]byte(e.text))
		must(t, err)
	}
	must(t, archive.Close())
	return buf.Bytes()
}

func tarOf(t *testing.T, entries ...entry) []byte {
	t.Helper()
	var buf bytes.Buffer
	archive := tar.NewWriter(&buf)
	for _, e := range entries {
		must(t, archive.WriteHeader(&tar.Header{Name: e.name, Size: int64(len(e.text)), Mode: 0o644}))
		_, err := archive.Write([]byte(e.text))
		must(t, err)
	}
	must(t, archive.Close())
	return buf.Bytes()
}

func headerOnly(t *testing.T, header *tar.Header) []byte {
	t.Helper()
	var buf bytes.Buffer
	must(t, tar.NewWriter(&buf).WriteHeader(header))
	return buf.Bytes()
}

func gzipped(t *testing.T, data []byte) []byte {
	t.Helper()
	var buf bytes.Buffer
	w := gzip.NewWriter(&buf)
	_, err := w.Write(data)
	must(t, err)
	must(t, w.Close())
	return buf.Bytes()
}

func saved(t *testing.T, data []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "download")
	must(t, os.WriteFile(path, data, 0o600))
	return path
}

func TestEveryWayToNameAPackage(t *testing.T) {
	c := manifesttest.Named(t, "untyped")
	withPath := func(prefix, separator string) (entries []entry) {
		for name, text := range c.Files {
			entries = append(entries, entry{strings.ReplaceAll(prefix+name, "/", separator), text})
		}
		return entries
	}
	dir := c.Write(t)
	want := mustLoad(t, dir).Graph
	t.Chdir(filepath.Join(dir, "manifests"))
	for _, path := range []string{
		".", "..", "app.pkl", "PklProject", "api/resources.pkl", filepath.Join(dir, "manifests") + "/",
		saved(t, zipOf(t, withPath("", "/")...)),
		saved(t, zipOf(t, withPath("notes/", `\`)...)),
		saved(t, tarOf(t, withPath("./", "/")...)),
		saved(t, gzipped(t, tarOf(t, withPath("notes-1.0/", "/")...))),
	} {
		pkg := mustLoad(t, path)
		if _, err := fs.Stat(pkg.Files, "manifests/app.pkl"); err != nil || !manifest.Is(path) || !reflect.DeepEqual(pkg.Graph, want) {
			t.Errorf("%s: Is gives %v, the digest is %s, and Files gives %v", path, manifest.Is(path), pkg.Graph.Package.Digest, err)
		}
	}
}

func TestNotAPackage(t *testing.T) {
	document := []byte(`{"openapi": "3.1.0"}`)
	for _, path := range []string{saved(t, document), saved(t, gzipped(t, document)), saved(t, nil), filepath.Join(t.TempDir(), "none")} {
		if manifest.Is(path) {
			t.Errorf("%s is taken for a package", path)
		}
		wantText(t, failure(t, path, manifest.Options{}), "[layout.package_root]")
	}
}

func TestBadArchives(t *testing.T) {
	app := entry{"manifests/app.pkl", strings.Repeat("x", 2000)}
	for _, c := range []struct {
		data []byte
		want string
	}{
		{zipOf(t, app, entry{"../escaped", "x"}), "leads outside"},
		{zipOf(t, app, entry{`..\escaped`, "x"}), "leads outside"},
		{tarOf(t, app, entry{"manifests/../../escaped", "x"}), "leads outside"},
		{tarOf(t, entry{filepath.Join(t.TempDir(), "escaped"), "x"}), "leads outside"},
		{headerOnly(t, &tar.Header{Name: "manifests", Typeflag: tar.TypeSymlink, Linkname: ".."}), "is a link"},
		{headerOnly(t, &tar.Header{Name: "a", Typeflag: tar.TypeLink, Linkname: "b"}), "is a link"},
		{gzipped(t, headerOnly(t, &tar.Header{Name: "bomb", Size: 1 << 32})), "expands to more than"},
		{tarOf(t, app, app), "twice"},
		{tarOf(t, app)[:1000], "cut short"},
		{zipOf(t, app)[:40], "cut short"},
		{zipOf(t, entry{"a/manifests/app.pkl", ""}, entry{"b/manifests/app.pkl", ""}), "holds 2 packages"},
		{zipOf(t, entry{"README", ""}), "[layout.manifests]"},
	} {
		path := saved(t, c.data)
		wantText(t, failure(t, path, manifest.Options{}), c.want)
		if beside, _ := os.ReadDir(filepath.Dir(path)); len(beside) != 1 {
			t.Errorf("%s: loading wrote %v", c.want, beside)
		}
	}
}
