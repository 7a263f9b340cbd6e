package loader

import (
	"crypto/sha256"
	"encoding/hex"
	"os"
	"path/filepath"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader/tree"
)

// CodeStaleSkill is the code of the finding that a skill's graph is not the one in its lock.
const CodeStaleSkill = "skill.stale"

const skillLock = "skill.lock.json"

func isSkill(dir string) bool {
	_, noLock := os.Stat(filepath.Join(dir, skillLock))
	_, noManifests := os.Stat(filepath.Join(dir, "manifests"))
	return noLock == nil && noManifests != nil
}

// readSkill returns the graph of a skill that either Tangram or we generated.
func (s *Source) readSkill(dir string) (path string, data []byte) {
	s.Kind, path = GraphFile, filepath.Join(dir, "references", "capability-graph.json")
	if data, s.Findings = tree.ReadFile(path); s.Findings.Has(ir.Error) {
		return path, nil
	}
	text, _ := tree.ReadFile(filepath.Join(dir, skillLock)) // a lock that cannot be read matches nothing
	lock, _ := tree.ParseJSON(skillLock, text)
	if sum := sha256.Sum256(data); lock == nil || lock.Root.Get("graphSha256").Str() != hex.EncodeToString(sum[:]) {
		s.Findings.Add(ir.Error, ir.Position{File: path}, CodeStaleSkill, "this is not the graph that %s names; generate the skill again", skillLock)
	}
	return path, data
}
