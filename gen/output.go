// Package gen defines what a back end is, a [Target], and is the one writer of
// their files: [Write] puts them on disk, and [Check] and [Verify] report drift.
// A [Session] does the same for files that leave memory as they are made.
//
// A lock in each output folder records the hash of every file written there.
// That is the only proof of ownership: a file is replaced or removed only while
// it still has a hash that was recorded for it.
package gen

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// The names that a lock may have.
const (
	DefaultLock = "tangram-gen.lock"
	// SkillLock seals its folder: files must match to the byte, line ends
	// included, and Check and Verify report any file that was added.
	SkillLock = "skill.lock.json"
)

// A File is one generated file.
type File struct {
	Path       string // slash-separated, under the output's folder
	Data       []byte
	Seed       bool // the user's to edit, as go.mod is: written only when absent, and not locked
	Optional   bool // dispensable, as a README is: left out if another file has its name
	Executable bool
	// Sum, if set, stands for Data, and is its hash as a lock spells it. A [Stage]
	// sets it. A file that has only a sum can be checked, and not written.
	Sum string

	stored *stored // where a stage left the content
}

// An Output is everything that one target puts in one folder. Outputs may share
// a folder or nest; those of one call with the same Dir and Target are merged.
type Output struct {
	Dir string
	// Target names the output's part of the lock. Writing it again removes
	// what it no longer holds, and leaves other targets alone.
	Target string
	Files  []File
	Lock   string            // DefaultLock if empty, or SkillLock
	Meta   map[string]string // further top-level keys of the lock
	// Force moves Edited and Foreign files to a backup folder, where Write would
	// otherwise refuse. It is in Dir or, under a SkillLock, beside it.
	Force bool

	retired bool
}

// Hashed returns out with sums in place of its files' content, which is all that [Check] needs.
func (out Output) Hashed() Output {
	out.Files = slices.Clone(out.Files)
	for i, file := range out.Files {
		file.Sum, file.Data, file.stored = file.hash(), nil, nil
		out.Files[i] = file
	}
	return out
}

func (out Output) lock() string { return cmp.Or(out.Lock, DefaultLock) }

// Retire returns the outputs that take a target's files, and its part of the lock, out of dir.
// There are none if dir has no lock.
func Retire(dir, target string) (outputs []Output) {
	for _, lock := range []string{DefaultLock, SkillLock} {
		if _, err := os.Stat(filepath.Join(dir, lock)); err == nil {
			outputs = append(outputs, Output{Dir: dir, Target: target, Lock: lock, retired: true})
		}
	}
	return outputs
}

// A Status says how a file on disk differs from what is expected.
type Status string

// The ways in which a file can differ.
const (
	Missing  Status = "missing"
	Stale    Status = "stale"     // as it was generated, but out of date
	LeftOver Status = "left over" // as it was generated, but no longer needed
	Edited   Status = "edited"    // changed since it was generated
	Foreign  Status = "foreign"   // in the way of a generated file, and not this target's
	Added    Status = "added"     // in a sealed folder, and not in its lock
)

// A Change is one file that differs.
type Change struct {
	Path   string `json:"path"` // the output's Dir joined with the file's path
	Status Status `json:"status"`
	Backup string `json:"backup,omitempty"` // where a forced Write put the file
}

// A Lock describes one lock file.
type Lock struct {
	Path string `json:"path"`
	// Digest is "sha256:" and the hash of the lock's bytes, so it covers every
	// locked file.
	Digest string            `json:"digest"`
	Meta   map[string]string `json:"meta,omitempty"`
}

// A Report lists what differs or, after Write, what differed and was repaired.
type Report struct {
	Changes   []Change `json:"changes"` // sorted by path
	Unchanged int      `json:"unchanged"`
	Locks     []Lock   `json:"locks"`
}

// Clean reports whether nothing differs.
func (r Report) Clean() bool { return len(r.Changes) == 0 }

// A ConflictError lists the Edited and Foreign files that stopped a Write.
type ConflictError struct {
	Files []Change
}

// Error lists the first few files, and what the user can do.
func (e *ConflictError) Error() string {
	const shown = 10
	var b strings.Builder
	b.WriteString("nothing was written, because that would lose these files:\n")
	for _, file := range e.Files[:min(shown, len(e.Files))] {
		reason := "was changed after it was generated"
		if file.Status == Foreign {
			reason = "is not in this target's lock: it is someone else's, or the lock was lost"
		}
		fmt.Fprintf(&b, "  %s %s\n", file.Path, reason)
	}
	if more := len(e.Files) - shown; more > 0 {
		fmt.Fprintf(&b, "  and %d more\n", more)
	}
	fmt.Fprintf(&b, "move them, choose another folder, or pass --force, which moves them to a folder named %s", backupDir)
	return b.String()
}
