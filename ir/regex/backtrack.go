package regex

import "slices"

const (
	harmlessRepeats = 8       // so few rounds of an ambiguous group cost little
	maxPositions    = 256     // a larger group is given the benefit of the doubt
	maxSteps        = 1 << 18 // as is one that takes longer to search
)

// backtracks reports whether n has a loop that can match one text in
// exponentially many ways. An engine tries them all only if what comes after
// the loop can fail, so an unanchored (\w+ ?)* is harmless.
func backtracks(n *node, restCanFail bool) bool {
	if n.op == opRepeat {
		restCanFail = restCanFail || n.min > 1
		loops := n.max == unbounded || n.max > harmlessRepeats
		if loops && restCanFail && n.subs[0].op != opSet && loopIsAmbiguous(n.subs[0]) {
			return true
		}
	}
	for _, sub := range slices.Backward(n.subs) {
		if backtracks(sub, restCanFail) {
			return true
		}
		if n.op == opConcat && !restCanFail {
			restCanFail = sub.canFail()
		}
	}
	return false
}

func (n *node) canFail() bool {
	switch n.op {
	case opConcat:
		return slices.ContainsFunc(n.subs, (*node).canFail)
	case opAlternate:
		return !slices.ContainsFunc(n.subs, func(sub *node) bool { return !sub.canFail() })
	case opRepeat:
		return n.min > 0 && n.subs[0].canFail()
	}
	return true
}

// An automaton has a state for each character position of a pattern (Glushkov's
// construction).
type automaton struct {
	sets     []set
	follow   [][]int
	doubled  bool // two routes join the same two positions
	tooLarge bool
}

// A fragment is where a part of the pattern can start and end.
type fragment struct {
	first, last []int
	optional    bool
}

func loopIsAmbiguous(body *node) bool {
	var a automaton
	f := a.add(body)
	a.link(f.last, f.first)
	return !a.tooLarge && (a.doubled || a.pathsRejoin())
}

func (a *automaton) add(n *node) fragment {
	f := fragment{optional: true}
	if a.tooLarge = a.tooLarge || len(a.sets) >= maxPositions; a.tooLarge {
		return f
	}
	switch n.op {
	case opSet:
		position := []int{len(a.sets)}
		a.sets, a.follow = append(a.sets, n.set), append(a.follow, nil)
		return fragment{first: position, last: position}
	case opAssert:
		return fragment{} // no route passes, which errs towards silence
	case opRepeat:
		return a.addRepeat(n)
	case opAlternate:
		f.optional = false
		for _, sub := range n.subs {
			g := a.add(sub)
			f = fragment{slices.Concat(f.first, g.first), slices.Concat(f.last, g.last), f.optional || g.optional}
		}
	case opConcat:
		for _, sub := range n.subs {
			f = a.join(f, a.add(sub))
		}
	}
	return f
}

// addRepeat unrolls the rounds that are required, and takes the rest for a loop.
func (a *automaton) addRepeat(n *node) fragment {
	f := fragment{optional: true}
	if n.max == 0 {
		return f
	}
	before := len(a.sets)
	round := a.add(n.subs[0])
	for i := 1; i < n.min && len(a.sets) > before; i++ {
		f, round = a.join(f, round), a.add(n.subs[0])
	}
	if n.max != n.min && n.max != 1 {
		a.link(round.last, round.first)
	}
	round.optional = round.optional || n.min == 0
	return a.join(f, round)
}

func (a *automaton) join(f, g fragment) fragment {
	a.link(f.last, g.first)
	joined := fragment{f.first, g.last, f.optional && g.optional}
	if f.optional {
		joined.first = slices.Concat(f.first, g.first)
	}
	if g.optional {
		joined.last = slices.Concat(f.last, g.last)
	}
	return joined
}

func (a *automaton) link(from, to []int) {
	for _, p := range from {
		for _, q := range to {
			if slices.Contains(a.follow[p], q) {
				a.doubled = true
				return
			}
			a.follow[p] = append(a.follow[p], q)
		}
	}
}

// pathsRejoin reports whether two paths that read the same text can part and
// meet again. In a loop they can then do so in every round.
func (a *automaton) pathsRejoin() bool {
	size := len(a.sets)
	seen := make([]bool, size*size)
	queue := make([][2]int, size)
	for p := range queue {
		queue[p] = [2]int{p, p}
	}
	for steps := 0; len(queue) > 0 && steps < maxSteps; queue = queue[1:] {
		left, right := queue[0][0], queue[0][1]
		steps += len(a.follow[left]) * len(a.follow[right])
		for _, p := range a.follow[left] {
			for _, q := range a.follow[right] {
				if p == q && left != right {
					return true
				}
				if p != q && !seen[p*size+q] {
					if seen[p*size+q] = true; a.sets[p].overlaps(a.sets[q]) {
						queue = append(queue, [2]int{p, q})
					}
				}
			}
		}
	}
	return false
}
