package tree

// recentTexts makes the repeats of a short text share the bytes of the first. Keys, types and
// references are compared and hashed again and again. Left where they were written, all over
// a large source, they would miss the processor's cache nearly every time.
type recentTexts []string

const recentBits = 13

// newRecentTexts returns nil, which shares nothing, for a source that fits in the cache.
func newRecentTexts(sourceSize int) recentTexts {
	if sourceSize < worthLookingAhead {
		return nil
	}
	return make(recentTexts, 1<<recentBits)
}

// intern returns src[start:end], or an equal text.
func (r recentTexts) intern(src string, start, end int) string {
	const longest, odd = 96, 0x9E3779B97F4A7C15
	text := src[start:end]
	if r == nil || len(text) > longest || start+8 > len(src) {
		return text
	}
	hash := wordAt(src, start)
	if len(text) < 8 {
		hash &= 1<<(8*len(text)) - 1
	} else {
		hash = hash*odd + wordAt(src, end-8) + uint64(len(text))
	}
	slot := &r[hash*odd>>(64-recentBits)]
	if *slot != text {
		*slot = text
	}
	return *slot
}
