package skill

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"github.com/tangram-gen/tangram-gen/gen"
	"github.com/tangram-gen/tangram-gen/ir"
)

const (
	graphFile  = "references/capability-graph.json"
	policyFile = "assets/policy.json"
)

// A Folder is what a generated skill says of its API, and of what it may do there.
type Folder struct {
	Graph    *ir.Graph        `json:"-"`
	Backends []string         `json:"backends"`
	Files    string           `json:"files"`
	Actions  map[string]grant `json:"actions"`
}

// IsFolder reports whether path is a skill with a policy, which those of Tangram's SDK lack.
func IsFolder(path string) bool {
	_, noLock := os.Stat(filepath.Join(path, gen.SkillLock))
	_, noPolicy := os.Stat(filepath.Join(path, policyFile))
	return noLock == nil && noPolicy == nil
}

// Open verifies the skill in dir and reads it.
func Open(dir string) (*Folder, error) {
	report, err := gen.Verify(dir)
	if err != nil {
		return nil, err
	} else if !report.Clean() {
		return nil, fmt.Errorf("%s is %s; generate the skill again", report.Changes[0].Path, report.Changes[0].Status)
	}
	f := &Folder{}
	data, err := os.ReadFile(filepath.Join(dir, graphFile))
	if err == nil {
		f.Graph, err = ir.Decode(data)
	}
	if err == nil {
		data, err = os.ReadFile(filepath.Join(dir, policyFile))
	}
	if err == nil {
		err = json.Unmarshal(data, f)
	}
	if err != nil {
		return nil, fmt.Errorf("%s cannot be read: %w; generate the skill again", dir, err)
	}
	return f, nil
}

// Grant returns what the skill's policy says of t.
func (f *Folder) Grant(t ir.Target) ir.Grant { return f.Actions[t.Key()].Grant }
