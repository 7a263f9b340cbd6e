package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// writeWheel packs the programs as scripts, which installers put on PATH with no Python in between.
func writeWheel(out, version string, p platform, binaries []file, license []byte) error {
	stem := "tangram_gen-" + version
	wheel := "Wheel-Version: 1.0\nGenerator: tangram-gen\nRoot-Is-Purelib: false\n"
	for tag := range strings.SplitSeq(p.wheel, ".") {
		wheel += "Tag: py3-none-" + tag + "\n"
	}
	files := append(within(stem+".data/scripts", binaries), []file{
		{stem + ".dist-info/METADATA", fmt.Appendf(nil, "Metadata-Version: 2.1\nName: tangram-gen\nVersion: %s\nSummary: %s\nLicense: MIT\n", version, summary), 0o644},
		{stem + ".dist-info/LICENSE", license, 0o644},
		{stem + ".dist-info/WHEEL", []byte(wheel), 0o644},
	}...)
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	for _, f := range append(files, record(stem+".dist-info/RECORD", files)) {
		header := &zip.FileHeader{Name: f.path, Method: zip.Deflate, Modified: epoch}
		header.SetMode(f.mode)
		entry, err := archive.CreateHeader(header)
		if err != nil {
			return err
		}
		if _, err := entry.Write(f.data); err != nil {
			return err
		}
	}
	if err := archive.Close(); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(out, stem+"-py3-none-"+p.wheel+".whl"), packed.Bytes(), 0o644)
}

func record(path string, files []file) file {
	var lines []byte
	for _, f := range files {
		sum := sha256.Sum256(f.data)
		lines = fmt.Appendf(lines, "%s,sha256=%s,%d\n", f.path, base64.RawURLEncoding.EncodeToString(sum[:]), len(f.data))
	}
	return file{path, fmt.Appendf(lines, "%s,,\n", path), 0o644}
}

//go:embed launcher.mjs
var launcher []byte

// writeTarball packs every platform's programs into one package, so that one
// lock file serves a whole team and nothing is downloaded at installation.
func writeTarball(out, version string, files []file) error {
	manifest, err := json.MarshalIndent(map[string]any{
		"name": "tangram-gen", "version": version, "description": summary, "license": "MIT",
		"bin": map[string]string{"tangram-gen": "launcher.mjs"}, "engines": map[string]string{"node": ">=20"},
	}, "", "  ")
	if err != nil {
		return err
	}
	var packed bytes.Buffer
	compressed := gzip.NewWriter(&packed)
	archive := tar.NewWriter(compressed)
	for _, f := range append([]file{{"package.json", manifest, 0o644}, {"launcher.mjs", launcher, 0o755}}, files...) {
		header := &tar.Header{Name: "package/" + f.path, Mode: int64(f.mode), Size: int64(len(f.data)), ModTime: epoch}
		if err := archive.WriteHeader(header); err != nil {
			return err
		}
		if _, err := archive.Write(f.data); err != nil {
			return err
		}
	}
	if err := errors.Join(archive.Close(), compressed.Close()); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(out, "tangram-gen-"+version+".tgz"), packed.Bytes(), 0o644)
}
