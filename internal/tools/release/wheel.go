package main

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// writeWheel packs the program as a script, which installers put on PATH with no Python in between.
func writeWheel(out, version string, p platform, binary, license []byte) error {
	stem := "tangram_gen-" + version
	wheel := "Wheel-Version: 1.0\nGenerator: tangram-gen\nRoot-Is-Purelib: false\n"
	for tag := range strings.SplitSeq(p.wheel, ".") {
		wheel += "Tag: py3-none-" + tag + "\n"
	}
	files := []file{
		{stem + ".data/scripts/" + p.program(), binary, 0o755},
		{stem + ".dist-info/METADATA", fmt.Appendf(nil, "Metadata-Version: 2.1\nName: tangram-gen\nVersion: %s\nSummary: %s\nLicense: MIT\n", version, summary), 0o644},
		{stem + ".dist-info/LICENSE", license, 0o644},
		{stem + ".dist-info/WHEEL", []byte(wheel), 0o644},
	}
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
