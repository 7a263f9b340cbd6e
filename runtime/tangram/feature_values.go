package tangram

import "fmt"

// Deref returns what p points to, or the zero value if p is nil. It undoes [Ptr].
func Deref[T any](p *T) (value T) {
	if p != nil {
		value = *p
	}
	return value
}

// Format implements [fmt.Formatter]. It prints the value as the verb would, or else <absent> or <null>.
//
//go:noinline
func (s nullSlot) Format(f fmt.State, verb rune) { slot(s).format(f, verb, "<null>") }

// Format implements [fmt.Formatter]. It prints the value as the verb would, or else <absent> or <cleared>.
//
//go:noinline
func (s clearSlot) Format(f fmt.State, verb rune) { slot(s).format(f, verb, "<cleared>") }

func (s slot) format(f fmt.State, verb rune, emptied string) {
	switch s.state {
	case slotFilled:
		_, _ = fmt.Fprintf(f, fmt.FormatString(f, verb), s.value)
	case slotEmptied:
		writePadded(f, emptied)
	default:
		writePadded(f, "<absent>")
	}
}

// writePadded keeps to the verb's width, so that a table stays aligned, but not to its precision.
func writePadded(f fmt.State, word string) {
	width, _ := f.Width()
	if f.Flag('-') {
		width = -width
	}
	_, _ = fmt.Fprintf(f, "%*s", width, word)
}
