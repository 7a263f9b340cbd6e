package console

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/tangram-gen/tangram-gen/ir"
)

// FindingsFlags choose how a command's findings reach a pipeline.
func FindingsFlags(category string) []cli.Flag {
	return []cli.Flag{
		Choice(cli.StringFlag{
			Category: category, Name: "findings", EnvVars: []string{"TANGRAM_FINDINGS"}, DefaultText: "text",
			Usage: "print findings in this `FORM`: text, or github for annotations",
		}, "text", "github"),
		&cli.StringFlag{Category: category, Name: "sarif", Usage: "also write every finding to a SARIF `FILE`"},
	}
}

func (con *Console) readFindingsFlags(c *cli.Context) error {
	con.annotate, con.sarifPath = c.String("findings") == "github", c.String("sarif")
	if con.sarifPath == "" {
		return nil
	}
	// A mistake such as `validate --sarif openapi.yaml` must not cost a file.
	if old, _ := os.ReadFile(con.sarifPath); len(old) > 0 && !isSARIF(old) {
		con.sarifPath = ""
		return InvalidArguments("%s exists and is not a SARIF log; give --sarif another file", c.String("sarif"))
	}
	return nil
}

// repositoryPath returns a file's path from the top of the checkout, which is
// what code hosts want, although go generate runs in a package's folder.
func repositoryPath(file string) (path string, ok bool) {
	absolute, err := filepath.Abs(file)
	if err != nil || file == "" || file == "<stdin>" || strings.Contains(file, "://") {
		return "", false
	}
	here, _ := os.Getwd() // Abs has just done so
	if relative, err := filepath.Rel(cmp.Or(checkoutOf(here), os.Getenv("GITHUB_WORKSPACE"), here), absolute); err == nil && filepath.IsLocal(relative) {
		return filepath.ToSlash(relative), true
	}
	return filepath.ToSlash(absolute), true
}

func checkoutOf(dir string) string {
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, ".git")); err == nil {
			return dir
		}
	}
	return ""
}

// annotation returns a finding as a workflow command of GitHub Actions.
func annotation(f ir.Finding) string {
	data := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	property := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
	place := ""
	if path, ok := repositoryPath(f.File); ok {
		place = "file=" + property.Replace(path) + ","
		if f.Line > 0 {
			place += fmt.Sprintf("line=%d,col=%d,", f.Line, max(f.Column, 1))
		}
	}
	level := strings.Replace(string(f.Severity), string(ir.Note), "notice", 1)
	// The log shows only the message, so that names the place too.
	return Printable(fmt.Sprintf("::%s %stitle=%s::%s", level, place, property.Replace(f.Code), data.Replace(f.Position.String()+": "+f.Message)))
}

type object = map[string]any

func isSARIF(data []byte) bool {
	var log struct{ Runs []any }
	return json.Unmarshal(data, &log) == nil && log.Runs != nil
}

// writeSARIF writes what was reported, also if that is nothing: an empty log closes old alerts.
func (con *Console) writeSARIF() error {
	if con.sarifPath == "" {
		return nil
	}
	var codes []string
	rules, results := []object{}, []object{}
	for _, f := range con.reported {
		if !slices.Contains(codes, f.Code) {
			codes, rules = append(codes, f.Code), append(rules, object{"id": f.Code})
		}
		// In SARIF's messages, square brackets make a link, and braces a placeholder.
		text := strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`, "{", "{{", "}", "}}").Replace(f.Message)
		results = append(results, object{"ruleId": f.Code, "level": f.Severity, "message": object{"text": text}, "locations": locations(f.Position)})
	}
	data, err := json.MarshalIndent(object{
		"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0",
		"runs": []object{{
			"tool":       object{"driver": object{"name": con.Program, "version": Version(), "rules": rules}},
			"columnKind": "unicodeCodePoints", "results": results,
		}},
	}, "", "  ")
	if err == nil {
		_ = os.MkdirAll(filepath.Dir(con.sarifPath), 0o755) // writing says what is wrong
		err = os.WriteFile(con.sarifPath, append(data, '\n'), 0o644)
	}
	return err
}

func locations(at ir.Position) []object {
	path, ok := repositoryPath(at.File)
	uri := &url.URL{Path: path}
	switch {
	case !ok:
		uri.Path = at.File
		if remote, err := url.Parse(at.File); err == nil {
			uri = remote
		}
	case filepath.IsAbs(filepath.FromSlash(path)):
		uri = &url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(path, "/")}
	}
	physical := object{"artifactLocation": object{"uri": uri.String()}}
	if at.Line > 0 {
		physical["region"] = object{"startLine": at.Line, "startColumn": max(at.Column, 1)}
	}
	return []object{{"physicalLocation": physical}}
}
