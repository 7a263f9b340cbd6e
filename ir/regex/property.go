package regex

import (
	"strings"
	"sync"
	"unicode"
)

// Pairs of first and last character, for spans.
const (
	digits     = "09"
	wordChars  = "09AZ__az"
	lineEnds   = "\n\n\r\r\u2028\u2029"
	whiteSpace = "\t\r  \u00a0\u00a0\u1680\u1680\u2000\u200a\u2028\u2029\u202f\u202f\u205f\u205f\u3000\u3000\ufeff\ufeff"
)

// posixClass knows the ASCII classes of [[:alpha:]] and of Java's \p{Alnum}.
func posixClass(name string) set {
	return spans(map[string]string{
		"alnum": "09AZaz", "alpha": "AZaz", "ascii": "\x00\x7f", "blank": "\t\t  ", "cntrl": "\x00\x1f\x7f\x7f",
		"digit": digits, "graph": "!~", "lower": "az", "print": " ~", "punct": "!/:@[`{~",
		"space": "\t\r  ", "upper": "AZ", "word": wordChars, "xdigit": "09AFaf",
	}[name])
}

var properties sync.Map // the name in \p{...} to its set; known names only

// property returns the set that \p{name} stands for, or nil.
func property(name string) set {
	if s, ok := properties.Load(name); ok {
		return s.(set)
	}
	s := findProperty(name)
	if s != nil {
		properties.Store(name, s)
	}
	return s
}

// findProperty tries ECMA-262's exact names first, then other dialects'.
func findProperty(name string) set {
	if key, value, ok := strings.Cut(name, "="); ok {
		switch loose(key) {
		case "gc", "generalcategory":
			return category(value)
		case "sc", "script":
			return script(value)
		}
		return nil
	}
	for _, find := range []func(string) set{category, binaryProperty, script} {
		if s := find(name); s != nil {
			return s
		}
	}
	if s := posixClass(strings.ToLower(name)); s != nil {
		return s
	}
	return looseProperty(loose(strings.TrimPrefix(name, "Is")))
}

func category(name string) set {
	if short, ok := unicode.CategoryAliases[name]; ok {
		name = short
	}
	return tables(unicode.Categories[name])
}

func script(name string) set {
	long := map[string]string{
		"Arab": "Arabic", "Armn": "Armenian", "Beng": "Bengali", "Cyrl": "Cyrillic", "Deva": "Devanagari",
		"Geor": "Georgian", "Grek": "Greek", "Hang": "Hangul", "Hani": "Han", "Hebr": "Hebrew", "Hira": "Hiragana",
		"Kana": "Katakana", "Latn": "Latin", "Taml": "Tamil", "Zinh": "Inherited", "Zyyy": "Common",
	}
	if full, ok := long[name]; ok {
		name = full
	}
	return tables(unicode.Scripts[name])
}

func binaryProperty(name string) set {
	switch name {
	case "Any":
		return set{}.negate()
	case "Assigned":
		return tables(unicode.Cn).negate()
	case "Alphabetic", "Alpha":
		return tables(unicode.L, unicode.Nl, unicode.Other_Alphabetic, unicode.Other_Lowercase, unicode.Other_Uppercase)
	case "Lowercase", "Lower":
		return tables(unicode.Ll, unicode.Other_Lowercase)
	case "Uppercase", "Upper":
		return tables(unicode.Lu, unicode.Other_Uppercase)
	case "Cased":
		return union(binaryProperty("Lower"), binaryProperty("Upper"), tables(unicode.Lt))
	case "Math":
		return tables(unicode.Sm, unicode.Other_Math)
	case "ID_Start", "IDS":
		return identifier(unicode.L, unicode.Nl, unicode.Other_ID_Start)
	case "ID_Continue", "IDC":
		return identifier(unicode.L, unicode.Nl, unicode.Other_ID_Start,
			unicode.Mn, unicode.Mc, unicode.Nd, unicode.Pc, unicode.Other_ID_Continue)
	case "space", "WSpace":
		name = "White_Space"
	case "AHex":
		name = "ASCII_Hex_Digit"
	case "Hex":
		name = "Hex_Digit"
	case "Ideo":
		name = "Ideographic"
	}
	return tables(unicode.Properties[name])
}

func identifier(from ...*unicode.RangeTable) set {
	return union(tables(from...).negate(), tables(unicode.Pattern_Syntax, unicode.Pattern_White_Space)).negate()
}

// looseProperty matches as Java and Perl do: \p{IsLetter}, \p{IsWhitespace}.
func looseProperty(key string) set {
	for _, name := range []string{"Alphabetic", "Assigned", "Lowercase", "Uppercase"} {
		if loose(name) == key {
			return binaryProperty(name)
		}
	}
	for name := range unicode.CategoryAliases {
		if loose(name) == key && key != "punct" { // IsPunct has no one meaning
			return category(name)
		}
	}
	for _, group := range []map[string]*unicode.RangeTable{unicode.Categories, unicode.Scripts, unicode.Properties} {
		for name, table := range group {
			if loose(name) == key {
				return tables(table)
			}
		}
	}
	return nil
}

func loose(name string) string {
	return strings.ToLower(strings.ReplaceAll(strings.ReplaceAll(name, "_", ""), " ", ""))
}

func tables(all ...*unicode.RangeTable) set {
	var s []span
	add := func(lo, hi, stride rune) {
		if stride == 1 {
			s = append(s, span{lo, hi})
			return
		}
		for r := lo; r <= hi; r += stride {
			s = append(s, span{r, r})
		}
	}
	for _, table := range all {
		if table == nil {
			continue
		}
		for _, r := range table.R16 {
			add(rune(r.Lo), rune(r.Hi), rune(r.Stride))
		}
		for _, r := range table.R32 {
			add(rune(r.Lo), rune(r.Hi), rune(r.Stride))
		}
	}
	return newSet(s)
}
