package project

import (
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/tangram-gen/tangram-gen/gen"
	"github.com/tangram-gen/tangram-gen/gen/skill"
	"github.com/tangram-gen/tangram-gen/ir"
)

// Verify checks the files under dir against their locks. Unless digest is nil,
// dir must have one lock, with that digest.
func Verify(dir string, digest *string) (gen.Report, error) {
	if !isFolder(dir) {
		return gen.Report{}, fmt.Errorf("%s is not a folder; name one that tangram-gen generated", dir)
	}
	report, err := gen.Verify(dir)
	if err != nil {
		return report, StaleError{err}
	}
	if digest != nil {
		if err := checkDigest(dir, report.Locks, *digest); err != nil {
			return report, err
		}
	}
	if !report.Clean() {
		return report, stale("%s differs from its lock:\n%sremove any added file, and generate again", dir, listChanges(report.Changes))
	}
	return report, nil
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// checkDigest accepts only the lock of dir itself, under its own name. A true
// copy in a subfolder, or one renamed so that it seals nothing, proves nothing.
func checkDigest(dir string, locks []gen.Lock, given string) error {
	digits := strings.TrimPrefix(strings.ToLower(strings.TrimSpace(given)), "sha256:")
	if sum, err := hex.DecodeString(digits); err != nil || len(sum) != 32 {
		return fmt.Errorf("--digest is sha256: and 64 hexadecimal digits, as `tangram-gen verify DIR` prints it, not %q", given)
	}
	lock := locks[0]
	switch {
	case len(locks) > 1 || filepath.Dir(lock.Path) != filepath.Clean(dir):
		return stale("%s does not have exactly one lock of its own; give --digest with one target's folder", dir)
	case lock.Digest != "sha256:"+digits:
		return stale("%s is not the lock that --digest names: the folder was generated again or rewritten; review it before you trust it", lock.Path)
	case lock.Meta[skill.FormatKey] != "" && filepath.Base(lock.Path) != gen.SkillLock:
		return stale("%s is missing from %s; generate the skill again", gen.SkillLock, dir)
	}
	return nil
}

func listChanges(changes []gen.Change) string {
	const shown = 20
	var list strings.Builder
	for _, change := range changes[:min(shown, len(changes))] {
		fmt.Fprintf(&list, "  %s: %s\n", change.Path, change.Status)
	}
	if more := len(changes) - shown; more > 0 {
		fmt.Fprintf(&list, "  and %d more\n", more)
	}
	return list.String()
}

// VerifySource fails unless the MCP folders and skills among locks were made from g, and there is one.
func VerifySource(locks []gen.Lock, g *ir.Graph) error {
	compared := false
	for _, lock := range locks {
		then, now := sourceDigest(lock), g.Package.Digest
		if then != "" && then != now {
			return stale("the source has moved on: %s was made from %s, and the source is now %s; review the change, and generate again",
				filepath.Dir(lock.Path), then, now)
		}
		compared = compared || then != ""
	}
	if !compared {
		return errors.New("--source is for an MCP folder or a skill; check a client with `tangram-gen generate --check`")
	}
	return nil
}

// sourceDigest returns the digest of the source that a folder was made from, or "" for a client.
func sourceDigest(lock gen.Lock) string {
	if digest := lock.Meta["packageDigest"]; digest != "" {
		return digest
	}
	g, _, err := gen.ReadAgentFolder(filepath.Dir(lock.Path))
	if err != nil {
		return ""
	}
	return g.Package.Digest
}
