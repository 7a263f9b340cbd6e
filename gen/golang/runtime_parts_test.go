package golang

import (
	"bytes"
	"slices"
	"testing"

	"github.com/tangram-gen/tangram-gen/gen"
)

func TestAPartOfSeveralFilesIsCopiedWholeOrNotAtAll(t *testing.T) {
	for _, wanted := range []bool{false, true} {
		files := copyRuntime(nil, "", RuntimeImport, func(string) bool { return wanted })
		for _, name := range []string{"codec_xml.go", "codec_xml_parse.go", "codec_xml_read.go", "codec_xml_write.go"} {
			if slices.ContainsFunc(files, func(f gen.File) bool { return bytes.Contains(f.Data, []byte("---- "+name)) }) != wanted {
				t.Errorf("%s: want it copied: %t", name, wanted)
			}
		}
	}
}
