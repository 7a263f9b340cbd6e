package signin

import (
	"cmp"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/tangram-gen/tangram-gen/internal/home"
	"github.com/tangram-gen/tangram-gen/ir"
)

// A Summary is what may be shown of a stored sign-in.
type Summary struct {
	Source    string   `json:"source"`
	Profile   string   `json:"profile"`
	Status    string   `json:"status"` // ok, expired if it needs a person, or damaged
	Account   string   `json:"account,omitempty"`
	Flow      string   `json:"flow,omitempty"`
	Origins   []string `json:"origins,omitempty"`
	Scopes    []string `json:"scopes,omitempty"`
	ExpiresAt string   `json:"expiresAt,omitempty"`
	Renews    bool     `json:"renews"`
	Path      string   `json:"path"`
}

// Summary leaves out c's secrets.
func (c Connection) Summary(profile, file string) Summary {
	s := Summary{
		Source: c.ID, Profile: profile, Status: "ok", Account: c.Account, Flow: cmp.Or(string(c.Flow), "key"), Path: file,
		Origins: strings.Fields(c.Origins), Scopes: c.Scopes(), ExpiresAt: c.ExpiresAt, Renews: c.Renews(),
	}
	if c.Expired() && !c.Renews() {
		s.Status = "expired"
	}
	return s
}

// Scopes returns those that were granted. A provider that does not say has granted what was asked.
func (c Connection) Scopes() []string {
	if c.Scope == "" && c.OAuth != nil {
		return c.OAuth.Scopes
	}
	return strings.Fields(strings.ReplaceAll(c.Scope, ",", " "))
}

// List returns every sign-in under $TANGRAM_HOME, and asks no provider.
func List() []Summary {
	summaries := []Summary{}
	root, err := home.Path("connections")
	if err != nil {
		return summaries
	}
	for _, pattern := range []string{"*.json", "profiles/*/*.json"} {
		names, _ := fs.Glob(os.DirFS(root), pattern) // the patterns are well formed
		for _, name := range names {
			file, profile := filepath.Join(root, name), ir.DefaultProfile
			if folder := path.Dir(name); folder != "." {
				profile = path.Base(folder)
			}
			var c Connection
			if readFile(file, &c) != nil || c.Token == "" {
				summaries = append(summaries, Summary{Source: strings.TrimSuffix(path.Base(name), ".json"), Profile: profile, Status: "damaged", Path: file})
			} else {
				summaries = append(summaries, c.Summary(profile, file))
			}
		}
	}
	return summaries
}
