package regex

import (
	"regexp"
	"strings"
	"testing"
)

var translations = map[string]string{
	``:                                  ``,
	`^\d{3}-\w+?$`:                      `^[0-9]{3}-[0-9A-Z_a-z]+$`,
	`a.\D`:                              "a[^\\n\\r\u2028\u2029][^0-9]",
	`\$[$]\\$`:                          `\x24\x24\\$`,
	`[^][]`:                             `[\s\S][^\s\S]`,
	`\u00e9\uD83D\uDE00+\u{41}\x{42}`:   `é😀+AB`,
	`[\uD800\uDC00-\uDBFF\uDFFF]`:       "[^\\x00-\uffff]",
	`\cJ\0\101\8[\b\1]\400`:             `\n\x00A8[\x01\x08] 0`,
	`(?<year>a)(?P<n>b|cd)`:             `a(?:b|cd)`,
	`\_\-\/{a}]x{1`:                     `_-/\{a\}\]x\{1`,
	`[\w-.]`:                            `[\-.0-9A-Z_a-z]`,
	`[[&&~~||^]`:                        `[&\[\^|~]`,
	`\Aa\z|b\Z`:                         `^a$|b$`,
	`(?i)a[^b](?-i:c)`:                  `[Aa][^Bb]c`,
	`(?i:a)b((?s).)`:                    `[Aa]b[\s\S]`,
	`/^a\/b$/gi`:                        `^[Aa]/[Bb]$`,
	`/[a-c]+/`:                          `[a-c]+`,
	`/v1/`:                              `/v1/`,
	`/users/\d+/`:                       `/users/[0-9]+/`,
	`[[:alpha:]_]\p{Alnum}\P{XDigit}`:   `[A-Z_a-z][0-9A-Za-z][^0-9A-Fa-f]`,
	`\p{Line_Separator}\p{gc=Zp}\p{Cs}`: "\u2028\u2029[^\\s\\S]",
	`\p{Script=Ogham}\p{IsOgham}`:       "[\u1680-\u169c][\u1680-\u169c]",
	`(a*)?(^)*()+b{2,}c{0,1000}`:        `(?:a*)?(?:^)*(?:)+b{2,}c{0,1000}`,
	`^(.|\s)*$`:                         `^[\s\S]*$`,
}

func TestTranslate(t *testing.T) {
	for pattern, want := range translations {
		if got, err := Translate(pattern); got != want || err != nil {
			t.Errorf("Translate(%#q) = %#q, %v; want %#q", pattern, got, err, want)
		}
	}
}

var refusals = map[string][]string{
	"lookahead":        {`(?=a)`, `^(?!aws:).*`},
	"lookbehind":       {`(?<=a)b`, `(?<!a)b`},
	"backreference":    {`(a)\1`, `\1(a)`, `(?<n>a)\k<n>`, `(?P<n>a)(?P=n)`},
	"over 1000":        {`a{1001}`, `a{1,99999999999999999999}`, `(a{100}b){11}`},
	"RE2 cannot":       {`a++`, `(?>a)`},
	"malformed":        {`(`, `)`, `[a`, `[a-`, `\`, `[\`, `*`, `a**`, `^*`, `{1}`, `[z-a]`, `a{2,1}`, `\u12`, `\u{110000}`, `\c`, `\p`, `\p{L`, `(?<>a)`},
	"read differently": {`a{,3}`, `a{1, 3}`, `[a-z&&[^b]]`, `[a[b]]`, `[^]a]`, `\Qa\E`, `\h`},
	"does not know":    {`\p{Klingon}`, `\p{scx=Latn}`},
	"surrogate":        {`[\uD800-\uDBFF][\uDC00-\uDFFF]`},
	"JavaScript":       {`(?m)^a`, `a\B`},
	"lacks":            {`(?x) a`},
	"UTF-8":            {"\xff"},
	"nest":             {strings.Repeat("(", 101) + strings.Repeat(")", 101)},
	"too large":        {strings.Repeat(`\p{L}`, 200)},
}

func TestRefusals(t *testing.T) {
	for reason, patterns := range refusals {
		for _, pattern := range patterns {
			if got, err := Translate(pattern); err == nil || !strings.Contains(err.Error(), reason) {
				t.Errorf("Translate(%#q) = %#q, %v; want an error with %q", pattern, got, err, reason)
			}
		}
	}
}

var ordinary = []string{
	`^(a+)+$`,
	`^([a-z]+\.?){1,50}$`,
	`^[a-z0-9]+(-[a-z0-9]+)*$`,
	`^([a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?\.)+[a-z]{2,}$`,
	`^(?:[A-Za-z0-9+/]{4})*(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?$`,
	`^"([^"\\]|\\.)*"$`,
	`^[a-zA-Z0-9](-*[a-zA-Z0-9]){0,62}$`,
	`^(\d{1,3}\.?){4}$`,
	`(\w+\s?)*`,
	`^([\p{L}\p{Z}\p{N}_.:/=+\-@]*)$`,
}

func TestOrdinaryPatternsTranslate(t *testing.T) {
	for _, pattern := range ordinary {
		if _, err := Translate(pattern); err != nil {
			t.Errorf("%#q: %v", pattern, err)
		}
	}
}

func FuzzTranslate(f *testing.F) {
	for pattern := range translations {
		f.Add(pattern)
	}
	for _, patterns := range refusals {
		f.Add(patterns[0])
	}
	f.Fuzz(func(t *testing.T, pattern string) {
		portable, err := Translate(pattern)
		if err != nil {
			return
		}
		if _, err := regexp.Compile(portable); err != nil {
			t.Fatalf("%#q became %#q: %v", pattern, portable, err)
		}
		if strings.Contains(strings.ReplaceAll(portable, `\\`, ""), `\$`) {
			t.Fatalf("%#q became %#q, which has a literal dollar", pattern, portable)
		}
	})
}

func BenchmarkTranslate(b *testing.B) {
	b.Run("Translate", func(b *testing.B) {
		for b.Loop() {
			for _, pattern := range ordinary {
				_, _ = Translate(pattern)
			}
		}
	})
	b.Run("regexp.Compile", func(b *testing.B) {
		for b.Loop() {
			for _, pattern := range ordinary {
				regexp.MustCompile(pattern)
			}
		}
	})
}
