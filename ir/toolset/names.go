package toolset

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/ir/words"
)

// The longest names that fit every host, which prefixes a tool's name with its server's.
const (
	longestServer   = 17
	longestTool     = 40
	longestProperty = 64
)

func serverName(sources []Source) string {
	if len(sources) != 1 {
		return "tangram"
	}
	name := startWithLetter(snake(sources[0].Graph.Name), "api")
	return strings.ReplaceAll(strings.TrimRight(name[:min(len(name), longestServer)], "_"), "_", "-")
}

// toolNames names denied actions too, so that a change of policy renames nothing.
func toolNames(sources []Source) map[Route]string {
	names, uses := map[Route]string{}, map[string]int{DescribeAction: 1}
	for _, s := range sources {
		for t := range s.Graph.Targets() {
			name := t.Key()
			if len(sources) > 1 {
				name = s.Graph.Name + " " + name
			}
			name = startWithLetter(snake(name), "call")
			names[Route{s.Graph.Name, t.Binding.ID}] = name
			uses[name]++
		}
	}
	for route, name := range names {
		if uses[name] > 1 || len(name) > longestTool {
			names[route] = withHash(name, route.API+":"+route.Binding, longestTool)
		}
	}
	return names
}

func snake(name string) string { return ascii(strings.Join(words.Split(name), "_")) }

func startWithLetter(name, prefix string) string {
	if name == "" || name[0] <= '9' {
		return strings.TrimSuffix(prefix+"_"+name, "_")
	}
	return name
}

// ascii keeps letters, without their accents, and digits, and joins their runs with "_".
func ascii(name string) string {
	plain := strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Mn, r) {
			return -1
		}
		return r
	}, norm.NFD.String(name))
	return strings.Join(strings.FieldsFunc(plain, func(r rune) bool { return r == '_' || !isWordRune(r) }), "_")
}

func isWordRune(r rune) bool {
	return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || r == '_'
}

// withHash tells name from others by the hash of id, and shortens it in the middle, where it says least.
func withHash(name, id string, longest int) string {
	sum := sha256.Sum256([]byte(id))
	suffix := fmt.Sprintf("_%x", sum[:3])
	if room := longest - len(suffix); len(name) > room {
		name = strings.TrimRight(name[:room/2], "_") + "_" + strings.TrimLeft(name[len(name)-(room-room/2-1):], "_")
	}
	return name + suffix
}

// Aliases returns, by property, a name that every host accepts for those of
// s's properties whose own is not one. No alias is another property's name.
func Aliases(s *ir.Schema) map[string]string {
	var aliases map[string]string
	uses := map[string]int{}
	for _, p := range s.Properties {
		if !fits(p.Name) {
			if aliases == nil {
				aliases = map[string]string{}
			}
			aliases[p.Name] = startWithLetter(ascii(p.Name), "field")
			uses[aliases[p.Name]]++
		}
	}
	for name, alias := range aliases {
		if uses[alias] > 1 || len(alias) > longestProperty || s.Property(alias) != nil || strings.HasPrefix(alias, ResultFields) {
			aliases[name] = withHash(alias, name, longestProperty)
		}
	}
	return aliases
}

func fits(property string) bool {
	return property != "" && len(property) <= longestProperty && property[0] > '9' &&
		!strings.ContainsFunc(property, func(r rune) bool { return !isWordRune(r) })
}
