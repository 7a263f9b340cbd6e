package gen

import "slices"

// inspect compares one entry with the disk.
func (e *entry) inspect() error {
	file := e.target.existing.look(e.path)
	e.disk = file.info
	if e.want == nil {
		e.status = e.unwantedStatus(&file)
	} else {
		e.sum = e.want.hash()
		e.status = e.wantedStatus(&file)
		// Tools such as git lfs append to a .gitattributes, which makes it the user's.
		if e.want.Optional && (e.status == Foreign || e.status == Edited && e.path == attributesFile) {
			e.want, e.status = nil, ""
		}
	}
	return e.target.folder.failed("read", e.path, file.err)
}

func (e *entry) unwantedStatus(file *diskFile) Status {
	switch {
	case !file.isRegular():
		return ""
	case e.owns(file):
		return LeftOver
	}
	return Edited
}

func (e *entry) wantedStatus(file *diskFile) Status {
	switch {
	case file.info == nil:
		return Missing
	case e.want.Seed:
		return ""
	case !file.isRegular():
		return Foreign
	case e.isCurrent(file):
		if e.want.lacksMode(file.info) {
			return Stale
		}
		return ""
	case e.owns(file) || file.hashWithLF() == e.sum:
		return Stale
	case e.claims != nil:
		return Edited
	}
	return Foreign
}

// isCurrent reports whether the bytes on disk can stand for the wanted ones.
func (e *entry) isCurrent(file *diskFile) bool {
	if c := e.want.stored; c != nil && c.same != nil && isUntouched(c.same, file.info) {
		return true
	}
	return file.hash() == e.sum || !e.target.lock.sealed() && file.hashWithLF() == e.sum
}

// owns reports whether the file is as we left it. An empty one counts: that is
// what a power cut leaves of a file never synced, and it holds nothing to lose.
func (e *entry) owns(file *diskFile) bool {
	return e.claims != nil && (file.info.Size() == 0 || slices.Contains(e.claims, file.hash()) || slices.Contains(e.claims, file.hashWithLF()))
}
