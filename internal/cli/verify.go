package cli

import (
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/tangram-gen/tangram-gen/gen"
	"github.com/tangram-gen/tangram-gen/gen/skill"
	"github.com/tangram-gen/tangram-gen/internal/cli/console"
)

func verifyCommand(con *program) *cli.Command {
	return &cli.Command{
		Name:      "verify",
		Usage:     "check generated files against their lock, without the source",
		ArgsUsage: "DIR",
		Description: `Whoever can change the files can change their lock too. To catch that, keep
the digest that this prints somewhere else, and give it with --digest.

  tangram-gen verify ./skills/shop
  tangram-gen verify ./skills/shop --digest "$SHOP_SKILL_DIGEST"
  tangram-gen verify ./skills/shop --source openapi.yaml`,
		Flags: sourceFlags(
			&cli.StringFlag{Name: "digest", Usage: "also require that the lock has this `DIGEST`"},
			&cli.StringFlag{Name: "source", Usage: "also require that an MCP folder or a skill was made from `SOURCE` as it is now"},
		),
		Action: con.verify,
	}
}

func (con *program) verify(c *cli.Context) error {
	args, err := console.Arguments(c, "DIR")
	if err != nil {
		return err
	}
	dir := args[0]
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return console.InvalidArguments("%s is not a folder; name one that tangram-gen generated", dir)
	}
	report, err := gen.Verify(dir)
	if err != nil {
		return stale("%v", err)
	}
	// An empty --digest, as from a variable that is not set, must not pass for none.
	if c.IsSet("digest") {
		if err := checkDigest(dir, report.Locks, c.String("digest")); err != nil {
			return err
		}
	}
	if !report.Clean() {
		return stale("%s differs from its lock:\n%sremove any added file, and generate again", dir, listChanges(report.Changes))
	}
	if err := con.checkSource(c, report.Locks); err != nil {
		return err
	}
	data := map[string]any{"files": report.Unchanged, "locks": report.Locks}
	if len(report.Locks) == 1 {
		data["digest"] = report.Locks[0].Digest
	}
	return con.Succeed(data, func(w io.Writer) {
		console.Printf(w, "Verified %s\n", console.Count(report.Unchanged, "file"))
		for _, lock := range report.Locks {
			console.Printf(w, "%s  %s\n", lock.Digest, lock.Path)
		}
	})
}

// checkDigest accepts only the lock of dir itself, under its own name. A true
// copy in a subfolder, or one renamed so that it seals nothing, proves nothing.
func checkDigest(dir string, locks []gen.Lock, given string) error {
	digits := strings.TrimPrefix(strings.ToLower(strings.TrimSpace(given)), "sha256:")
	if sum, err := hex.DecodeString(digits); err != nil || len(sum) != 32 {
		return console.InvalidArguments("--digest is sha256: and 64 hexadecimal digits, as `tangram-gen verify DIR` prints it, not %q", given)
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
		console.Printf(&list, "  %s: %s\n", change.Path, change.Status)
	}
	if more := len(changes) - shown; more > 0 {
		console.Printf(&list, "  and %d more\n", more)
	}
	return list.String()
}

func stale(format string, args ...any) *console.Failure {
	return &console.Failure{Code: codeFolderStale, Message: fmt.Sprintf(format, args...)}
}
