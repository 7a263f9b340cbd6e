package gen

import (
	"errors"
	"os"
	"strings"
)

// A target's journal exists only while it is being written. It lists each file,
// with its hash, before that file is touched, so the run after a killed one
// knows the half-written output for its own.

// readJournal adds what killed runs may have written to the target's claims.
func (t *targetPlan) readJournal() error {
	if !t.work.unfinished {
		return nil
	}
	_, data, err := t.folder.read(t.work.journal)
	for line := range strings.Lines(string(data)) {
		sum, rest, _ := strings.Cut(line, " ")
		if file, whole := strings.CutSuffix(rest, "\t\n"); whole && checkPath(file) == nil {
			t.claims[file] = append(t.claims[file], sum)
		}
	}
	return err
}

// appendJournal ends each line with a tab, which tells it from a torn one.
func (t *targetPlan) appendJournal(entries []*entry) error {
	var lines strings.Builder
	lines.WriteString("\n")
	for _, e := range entries {
		if e.target == t && !e.isLock && (e.want == nil || !e.want.Seed) {
			lines.WriteString(e.sum + " " + e.path + "\t\n")
		}
	}
	file, err := t.folder.root.OpenFile(t.work.journal, os.O_WRONLY|os.O_CREATE|os.O_APPEND|noPolling, 0o666)
	if err != nil {
		return err
	}
	_, err = file.WriteString(lines.String())
	return errors.Join(err, file.Close())
}
