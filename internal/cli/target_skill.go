package cli

import (
	"cmp"
	"path/filepath"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/tangram-gen/tangram-gen/gen"
	"github.com/tangram-gen/tangram-gen/gen/skill"
	"github.com/tangram-gen/tangram-gen/internal/project/config"
	"github.com/tangram-gen/tangram-gen/ir"
)

func skillBackendFlag(category string) cli.Flag {
	return &cli.StringSliceFlag{Category: category, Name: "skill-backend", Usage: "let the skill call the base `URL`; the first replaces the source's server"}
}

func skillFilesFlag(category string) cli.Flag {
	return &cli.StringFlag{Category: category, Name: "skill-files", Usage: "let the skill upload files from `DIR`, and save new ones there"}
}

// fromSkill returns how the skill in dir finds a folder. A relative path stays
// relative, so that both can be in a repository.
func fromSkill(dir, folder string) string {
	if folder == "" {
		return ""
	}
	relative, err := filepath.Rel(realPath(dir), realPath(folder))
	if err != nil || filepath.IsAbs(folder) && !filepath.IsLocal(relative) {
		return realPath(folder)
	}
	return relative
}

// configuredFolder keeps a relative folder relative, however the configuration itself was named.
func configuredFolder(written config.Text) string {
	if written.Value == "" || filepath.IsAbs(written.Value) {
		return written.Value
	}
	folder := realPath(filepath.Join(filepath.Dir(written.At.File), strings.ReplaceAll(written.Value, `\`, "/")))
	if relative, err := filepath.Rel(realPath("."), folder); err == nil {
		return relative
	}
	return folder
}

// realPath follows the links in as much of path as exists.
func realPath(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	} else if parent := filepath.Dir(path); parent != path {
		return filepath.Join(realPath(parent), filepath.Base(path))
	}
	return path
}

func generateSkill(g *ir.Graph, r request) (gen.Output, error) {
	dir := r.dir
	if r.underOut {
		dir = filepath.Join(filepath.Dir(dir), "skills", cmp.Or(skill.Name(g.Name), "api"))
	}
	output, err := skill.Generate(g, skill.Options{
		Name: folderName(dir), Policy: r.policy, Backends: r.skillBackends, Files: fromSkill(dir, r.skillFiles), Shared: r.shared,
	})
	output.Dir = dir
	return output, err
}

// folderName returns the name of dir, also where dir is ".".
func folderName(dir string) string {
	absolute, err := filepath.Abs(dir)
	if err != nil {
		return filepath.Base(dir)
	}
	return filepath.Base(absolute)
}

// warnOfSkillFolder says so if hosts would pass over a skill for its folder's name.
func (con *program) warnOfSkillFolder(output gen.Output, name string) {
	if name = skill.Name(name); output.Lock == gen.SkillLock && name != folderName(output.Dir) {
		var warning ir.Findings
		warning.Add(ir.Warning, ir.Position{File: output.Dir}, "skill.folder",
			"hosts expect a skill's folder to have the skill's name, in small letters, digits and hyphens; rename it to %q", name)
		con.Report(warning, true)
	}
}
