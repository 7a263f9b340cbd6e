package tangram

import "regexp"

// linkPatterns lets t's calls check patterns. Every way to call but [Client.InvokeLean]
// starts with it, so a program that uses only that links no regular expressions.
func (t *Table) linkPatterns() {
	if t.patterns.Load() == nil {
		t.patterns.Store(matchPattern)
	}
}

func matchPattern(v *validator, p *pattern, text string) bool {
	re, err := p.compile()
	if err != nil {
		v.err = damaged(err)
		return false
	}
	return re.MatchString(text)
}

func (p *pattern) compile() (*regexp.Regexp, error) {
	if re, ok := p.compiled.Load().(*regexp.Regexp); ok {
		return re, nil
	}
	re, err := regexp.Compile(p.expression)
	if err == nil {
		p.compiled.Store(re)
	}
	return re, err
}

// regexp compiles one of this package's own patterns on first use. Unlike a
// sync.OnceValue, such a variable is plain data, which the linker drops if it is unused.
func (p *pattern) regexp() *regexp.Regexp {
	re, err := p.compile()
	if err != nil {
		panic(err)
	}
	return re
}
