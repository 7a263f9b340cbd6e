package tree

import "testing"

func TestParse(t *testing.T) {
	for _, source := range []string{`{"a": [1.0, "é\n", null, true], /* c */ "b": {},}`, "a: [1.0, \"é\\n\", ~, true]\nb: {}\n"} {
		file, findings := Parse("f", []byte(source))
		if file == nil || file.Root.JSON() != `{"a":[1.0,"é\n",null,true],"b":{}}` {
			t.Errorf("%q gives %v, %v", source, file, findings)
		}
	}
}
