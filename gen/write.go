package gen

// Write makes the disk match the outputs, touching only files that differ. It
// changes all of them or, if it fails, none. Where that would lose a file that
// is not as tangram-gen left it, the error is a *ConflictError.
//
// Runs on one folder take turns, and a run completes one that was killed.
func Write(outputs ...Output) (Report, error) {
	return write(outputs, func() error { return nil })
}

func write(outputs []Output, beforeStep func() error) (Report, error) {
	s, err := BeginWrite(outputs...)
	if err != nil {
		return Report{}, err
	}
	defer s.Close()
	return s.write(s.putAll(outputs), beforeStep)
}

// Write is [Write] for the outputs of a session from [BeginWrite].
func (s *Session) Write(outputs ...Output) (Report, error) {
	return s.write(outputs, func() error { return nil })
}

func (s *Session) write(outputs []Output, beforeStep func() error) (Report, error) {
	p, err := s.plan(outputs)
	if err != nil {
		return Report{}, err
	}
	if err := p.conflicts(); err != nil {
		return Report{}, err
	}
	tx := newTransaction(p, beforeStep)
	if err := tx.run(); err != nil {
		return Report{}, tx.rollBack(err)
	}
	for _, t := range tx.targets {
		t.work.unfinished = false
	}
	for _, l := range p.locks {
		if l.retired {
			l.folder.created = append(l.folder.created, l.folder.real) // so that it goes if it is empty
		}
	}
	return p.report(), nil
}

func (e *entry) conflicts() bool { return e.status == Edited || e.status == Foreign }

func (p *plan) conflicts() error {
	var files []Change
	for _, e := range p.entries {
		if e.conflicts() && !e.target.force {
			files = append(files, e.change())
		}
	}
	if files == nil {
		return nil
	}
	sortChanges(files)
	return &ConflictError{Files: files}
}
