package signin

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"unicode"

	"github.com/theory/jsonpath"

	"github.com/tangram-gen/tangram-gen/ir"
)

// A flowResult is all that an authorization code flow has received.
type flowResult struct {
	callback url.Values
	token    Token
}

type tenantFinder func(context.Context, flowResult) (string, error)

// tenantFinder fails before the user is asked for anything, if the source cannot work.
func (p Provider) tenantFinder(given string) (tenantFinder, error) {
	source := p.Tenant
	switch {
	case given != "" || source == nil || source.Kind == "RequiredAtInstall":
		return func(context.Context, flowResult) (string, error) { return given, nil }, nil
	case source.Kind == "CallbackParam":
		return func(_ context.Context, g flowResult) (string, error) {
			if g.callback.Get(source.Name) == "" {
				return "", fmt.Errorf("the callback has no %s", source.Name)
			}
			return g.callback.Get(source.Name), nil
		}, nil
	}
	query, err := fillSettings(source.JSONPath, p.setting)
	if err != nil {
		return nil, err
	}
	if !strings.HasPrefix(query, "$") {
		query = "$." + query
	}
	path, err := jsonpath.Parse(query)
	if err != nil {
		return nil, fmt.Errorf("the tenant's jsonPath cannot be read: %w; correct it in api/spec.pkl, or give --tenant", err)
	}
	return func(ctx context.Context, g flowResult) (string, error) {
		if source.Kind != "UserInfo" {
			return firstAt(path, g.token.answer)
		}
		info, err := (&session{transport: p.transport}).get(ctx, source.URL, g.token.Access)
		if err != nil {
			return "", err
		}
		return firstAt(path, info)
	}, nil
}

func firstAt(path *jsonpath.Path, body []byte) (string, error) {
	var document any
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.UseNumber()
	_ = decoder.Decode(&document) // what is not JSON has nothing at the path
	for _, node := range path.Select(document) {
		switch node.(type) {
		case string, json.Number:
			if text := fmt.Sprint(node); text != "" {
				return text, nil
			}
		}
	}
	return "", fmt.Errorf("the vendor's answer has nothing at %s", path)
}

// A setting is a value that a tenant's JSON path may use.
type setting struct {
	value string
	env   string // the variable that gives it
}

// fillSettings replaces each {{settings.NAME}} in a JSON path. A value is always one name or string, and never syntax.
func fillSettings(path string, lookUp func(name string) setting) (string, error) {
	var filled strings.Builder
	for text, name := range ir.SplitSettings(path) {
		filled.WriteString(text)
		if name == "" {
			continue
		}
		switch s := lookUp(name); {
		case s.value == "":
			return "", fmt.Errorf("the tenant is found by the setting %s; set %s, or give --tenant", name, s.env)
		case endsInString(filled.String()):
			filled.WriteString(escapeInString(s.value))
		case strings.ContainsFunc(s.value, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' }):
			return "", fmt.Errorf("the setting %s stands outside quotes in the tenant's jsonPath, so it must be one word or number; correct %s, or give --tenant", name, s.env)
		default:
			filled.WriteString(s.value)
		}
	}
	return filled.String(), nil
}

var closedString = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|(['"].*)`)
})

func endsInString(path string) bool {
	all := closedString().FindAllStringSubmatch(path, -1)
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
