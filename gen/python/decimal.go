package python

import (
	"slices"

	"github.com/tangram-gen/tangram-gen/gen/model"
)

// A decimalSet has the declarations that hold a decimal at some depth. Only a
// result that does is parsed in the slower way that keeps every digit.
type decimalSet map[*model.Decl]bool

func findDecimals(decls []*model.Decl) decimalSet {
	set := decimalSet{}
	for grew := true; grew; {
		grew = false
		for _, d := range decls {
			if !set[d] && set.holdsOne(d) {
				set[d], grew = true, true
			}
		}
	}
	return set
}

func (set decimalSet) holdsOne(d *model.Decl) bool {
	return set.reaches(d.Base) ||
		slices.ContainsFunc(d.Fields, func(f *model.Field) bool { return set.reaches(f.Type) }) ||
		slices.ContainsFunc(d.Variants, func(v *model.Variant) bool { return set.reaches(v.Type) })
}

func (set decimalSet) reaches(t *model.Type) bool {
	return t != nil && (t.IsDecimal() || set[t.Decl] || set.reaches(t.Elem))
}

// argument returns what a method whose result has the type adds to its call of the runtime.
func (set decimalSet) argument(t *model.Type) string {
	if set.reaches(t) {
		return ", decimals=True"
	}
	return ""
}
