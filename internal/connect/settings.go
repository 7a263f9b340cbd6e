package connect

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"

	"github.com/tangram-gen/tangram-gen/ir"
)

// A Setting is a value that a tenant's JSON path may use.
type Setting struct {
	Value string
	Env   string // the variable that gives it
}

// fillSettings replaces each {{settings.NAME}} in a JSON path. A value is always one name or string, and never syntax.
func fillSettings(path string, setting func(name string) Setting) (string, error) {
	var filled strings.Builder
	for text, name := range ir.SplitSettings(path) {
		filled.WriteString(text)
		if name == "" {
			continue
		}
		switch s := setting(name); {
		case s.Value == "":
			return "", fmt.Errorf("the tenant is found by the setting %s; set %s, or give --tenant", name, s.Env)
		case endsInString(filled.String()):
			filled.WriteString(escapeInString(s.Value))
		case strings.ContainsFunc(s.Value, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' }):
			return "", fmt.Errorf("the setting %s stands outside quotes in the tenant's jsonPath, so it must be one word or number; correct %s, or give --tenant", name, s.Env)
		default:
			filled.WriteString(s.Value)
		}
	}
	return filled.String(), nil
}

var closedString = regexp.MustCompile(`'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|(['"].*)`)

func endsInString(path string) bool {
	all := closedString.FindAllStringSubmatch(path, -1)
	return len(all) > 0 && all[len(all)-1][1] != ""
}

// escapeInString writes text so that it holds between either kind of quotes.
func escapeInString(text string) string {
	var escaped strings.Builder
	for _, r := range text {
		if r < ' ' || strings.ContainsRune(`'"\`, r) {
			fmt.Fprintf(&escaped, `\u%04X`, r)
		} else {
			escaped.WriteRune(r)
		}
	}
	return escaped.String()
}
