package tangram

import (
	"slices"
	"strconv"
)

func (v *validator) checkArray(s *schema, items []any) bool {
	ok := v.checkCount(s.itemCount, len(items), "items")
	if s.contains != nil {
		v.branches++ // the items are visited twice
		defer func() { v.branches-- }()
		ok = v.checkContains(s, items) && ok
	}
	for i := 0; i < len(items) && (ok || v.explaining); i++ {
		keyword := "items"
		if i < len(s.prefixItems) {
			keyword = "prefixItems"
		}
		ok = checkChild(v, keyword, s.item(i), i, items[i]) && ok
	}
	if s.uniqueItems && len(items) > 1 {
		ok = v.checkUnique(items) && ok
	}
	return ok
}

func (v *validator) checkContains(s *schema, items []any) bool {
	count := 0
	for _, item := range items {
		if v.passes(s.contains, item) {
			count++
		}
	}
	if count == 0 && s.matchCount.min == 1 {
		return v.fail("contains", func() string { return "must have an item of the required kind" })
	}
	return v.checkCount(s.matchCount, count, "items of the required kind")
}

func (v *validator) checkUnique(items []any) bool {
	ok, first := true, make(map[string]int, len(items))
	var text []byte
	for i, item := range items {
		if _, isFile := item.(File); isFile {
			continue
		}
		text = appendCanonical(text[:0], item, exactNumber)
		if j, repeated := first[string(text)]; repeated {
			ok = v.failAt(i, "uniqueItems", func() string { return "repeats item " + strconv.Itoa(j) })
		} else {
			first[string(text)] = i
		}
	}
	return ok
}

func (v *validator) checkObject(s *schema, o *object) bool {
	if s.dependencies != nil || s.patternProperties != nil {
		v.branches++ // a member may be visited twice
		defer func() { v.branches-- }()
	}
	ok := v.checkCount(s.memberCount, len(o.members), "properties")
	ok = v.checkPresent(s, o, "required", s.required, "") && ok
	for i := 0; i < len(o.members) && (ok || v.explaining); i++ {
		ok = v.checkMember(s, o.members[i]) && ok
	}
	for _, d := range s.dependencies {
		if _, present := o.get(d.name); present {
			ok = v.checkPresent(s, o, "dependentRequired", d.required, d.name) && ok
			ok = v.check(d.schema, o) && ok
		}
	}
	return ok
}

func (v *validator) checkPresent(s *schema, o *object, keyword string, names []string, trigger string) bool {
	ok, excused := true, s.readOnly
	if v.response {
		excused = s.writeOnly
	}
	for _, name := range names {
		if _, present := o.get(name); !present && !slices.Contains(excused, name) {
			ok = v.failAt(name, keyword, func() string {
				if keyword == "required" {
					return "is required"
				}
				return "is required with " + trigger
			})
		}
	}
	return ok
}

func (v *validator) checkMember(s *schema, m member) bool {
	property, declared := s.properties[m.key]
	if v.strayNulls && declared && s.isStrayNull(m) {
		return true
	}
	ok := checkChild(v, "properties", property, m.key, m.value)
	for _, p := range s.patternProperties {
		if v.matches(p.pattern, m.key) {
			declared = true
			ok = checkChild(v, "patternProperties", p.schema, m.key, m.value) && ok
		}
	}
	if s.propertyNames != nil && !v.passes(s.propertyNames, m.key) {
		ok = v.failAt(m.key, "propertyNames", func() string { return "is not an allowed name" })
	}
	if declared || s.additional == nil {
		return ok
	}
	if s.additional.never {
		return v.failAt(m.key, "additionalProperties", func() string {
			return "is not a known property" + v.hint(m.key, s.propertyOrder)
		})
	}
	return checkChild(v, "additionalProperties", s.additional, m.key, m.value) && ok
}

// hint suggests a name, for as many failures as a message lists.
func (v *validator) hint(name string, candidates []string) string {
	if len(v.failures) >= maxListed {
		return ""
	}
	return didYouMean(name, candidates)
}
