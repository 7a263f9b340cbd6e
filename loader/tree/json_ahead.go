package tree

import (
	"runtime"
	"strings"
	"sync/atomic"

	"github.com/tangram-gen/tangram-gen/internal/parallel"
)

// A lookahead reads the second half of a large text on another core.
//
// It cannot know what it starts inside of, so it tries each "{" and keeps the objects that are
// well-formed. An object means the same wherever it stands, so the scanner may adopt one that it finds
// at the same offset. A wrong guess, such as a brace in a string, is never asked for, and the scanner
// itself reads whatever has an error or a warning.
type lookahead struct {
	from    int                 // no object starts before it
	objects func() []readObject // waits for them all, in order
	passed  int                 // how many of them the scanner has left behind
	stopped atomic.Bool
}

// A readObject is an object that was read ahead, with what reading it does to a scanner.
type readObject struct {
	items          []Node
	start, end     int
	line           int32 // at its end
	lineStart      int
	values, levels int
}

// worthLookingAhead is the least size of a text that is read on two cores.
const worthLookingAhead = 256 << 10

// startLookahead returns nil, which the methods accept, if the text is better read in one go.
func startLookahead(file *File, src string) *lookahead {
	if len(src) < worthLookingAhead || runtime.GOMAXPROCS(0) == 1 {
		return nil
	}
	return lookAheadFrom(file, src, len(src)/2)
}

func lookAheadFrom(file *File, src string, from int) *lookahead {
	a := &lookahead{from: from}
	a.objects = parallel.Start(func() []readObject { return a.read(file, src) })
	return a
}

func (a *lookahead) read(file *File, src string) (objects []readObject) {
	// Being strict, it fails where the scanner would warn, and so never writes to the file.
	// It starts with most of the allowance of values spent, to bound the memory that wrong guesses take.
	b := &builder{file: file, strict: true, values: maxValues / 4 * 3}
	s := scanner{builder: b, src: src, line: 1, recent: newRecentTexts(len(src))}
	s.advance(a.from)
	const mostFailures = 64 // describing one may take a pass over the text
	for failures := 0; failures < mostFailures && s.values < maxValues && !a.stopped.Load(); {
		gap := strings.IndexByte(src[s.pos:], '{')
		if gap < 0 {
			break
		}
		s.advance(gap)
		if !opensObject(src[s.pos+1:]) {
			s.pos++
			continue
		}
		var n Node
		start, values := s.pos, s.values
		s.open, s.stack, s.deepest = s.open[:0], s.stack[:0], 0
		if s.value(&n) != nil {
			failures++
			continue
		}
		objects = append(objects, readObject{n.Items, start, s.pos, s.line, s.lineStart, s.values - values, s.deepest})
	}
	return objects
}

// opensObject tells, from the text after a brace, an object with members from a template such as "/pets/{id}".
func opensObject(text string) bool { return strings.HasPrefix(strings.TrimLeft(text, " \t\n"), `"`) }

func (a *lookahead) reaches(pos int) bool { return a != nil && pos >= a.from }

func (a *lookahead) stop() {
	if a != nil {
		a.stopped.Store(true)
		a.objects()
	}
}

// adopt takes the object at pos from the lookahead, if that has it and no limit could be passed inside it.
func (s *scanner) adopt(n *Node) bool {
	a := s.ahead
	objects := a.objects()
	for a.passed < len(objects) && objects[a.passed].start < s.pos {
		a.passed++
	}
	if a.passed == len(objects) {
		s.ahead = nil
		return false
	}
	o := &objects[a.passed]
	a.from = o.start
	withinLimits := len(s.open)+o.levels <= maxDepth && s.values+o.values <= maxValues && len(s.stack)+o.values < maxItems
	if o.start != s.pos || !withinLimits {
		return false
	}
	n.Kind, n.Items = Object, o.items
	s.pos, s.line, s.lineStart, s.values = o.end, o.line, o.lineStart, s.values+o.values
	return true
}
