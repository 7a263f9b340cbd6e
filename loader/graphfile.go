package loader

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader/manifest"
	"github.com/tangram-gen/tangram-gen/loader/tree"
)

// decodeUnedited reads a graph file as it was written, without building a tree.
// Anything else takes the slower way, which can say where an error is.
func decodeUnedited(data []byte) (*ir.Graph, bool) {
	if !bytes.HasPrefix(data, []byte("{\n \"formatVersion\": \""+ir.Format+`"`)) {
		return nil, false
	}
	g, err := ir.Decode(data)
	return g, err == nil
}

func (s *Source) openGraph(file *tree.File) {
	s.Kind = GraphFile
	if file.Root.Get("formatVersion").Str() == "1" {
		g, findings := manifest.ReadFormat1(file)
		s.Graph, s.Findings, s.format1 = g, append(s.Findings, findings...), file.Root
		return
	}
	g, err := ir.Decode([]byte(file.Root.JSON()))
	var path []string
	var broken *ir.CheckError
	var mistyped *json.UnmarshalTypeError
	switch {
	case err == nil:
		s.Graph = g
		return
	case errors.As(err, &broken):
		path = broken.Path
	case errors.As(err, &mistyped):
		field := strings.TrimPrefix(mistyped.Field, "Graph.")
		path, err = strings.Split(field, "."), errors.New(field+" cannot be a JSON "+mistyped.Value)
	}
	s.Findings.Add(ir.Error, closestNode(file.Root, path).Position(), "graph.invalid",
		"%v; build the graph again from its source, or update tangram-gen", err)
}

// Format1 returns the source as a graph in Tangram's format, or nil if it is neither one nor a package that fits one.
func (s *Source) Format1() []byte {
	if s.Package != nil {
		data, _ := s.Package.Format1() // its error says why there is none
		return data
	}
	if s.format1 == nil {
		return nil
	}
	return []byte(s.format1.JSON())
}

// closestNode follows a path for as long as it leads somewhere.
func closestNode(node *tree.Node, path []string) *tree.Node {
	for _, step := range path {
		next := node.Get(step)
		if i, err := strconv.Atoi(step); err == nil && node.Is(tree.Array) && i < node.Len() {
			next = &node.Items[i]
		}
		if next == nil {
			break
		}
		node = next
	}
	return node
}

// CodeStaleSkill is the code of the finding that a skill's graph is not the one in its lock.
const CodeStaleSkill = "skill.stale"

// scopedGraphKey takes the place of "graphSha256" in the lock of a skill with scopes,
// so that a program which would read the graph and leave the scopes refuses the skill.
const scopedGraphKey = "scopedGraphSha256"

const skillLock = "skill.lock.json"

func isSkill(dir string) bool {
	_, noLock := os.Stat(filepath.Join(dir, skillLock))
	_, noManifests := os.Stat(filepath.Join(dir, "manifests"))
	return noLock == nil && noManifests != nil
}

// readSkill returns the graph of a skill that either Tangram or we generated.
func (s *Source) readSkill(dir string) (path string, data []byte) {
	s.Kind, path = GraphFile, filepath.Join(dir, "references", "capability-graph.json")
	data, s.Findings = tree.ReadFile(path)
	if s.Findings.Has(ir.Error) {
		return path, nil
	}
	text, _ := tree.ReadFile(filepath.Join(dir, skillLock)) // a lock that cannot be read matches nothing
	lock, _ := tree.ParseJSON(skillLock, text)
	switch sum := sha256Hex(data); {
	case lock != nil && lock.Root.Get(scopedGraphKey).Str() == sum:
		s.readScopes(dir, lock.Root)
	case lock == nil || lock.Root.Get("graphSha256").Str() != sum:
		s.Findings.Add(ir.Error, ir.Position{File: path}, CodeStaleSkill, "this is not the graph that %s names; generate the skill again", skillLock)
	}
	return path, data
}

// readScopes reads the scopes of a skill's policy, which must be the one in its lock.
func (s *Source) readScopes(dir string, lock *tree.Node) {
	const file = "assets/policy.json"
	path := filepath.Join(dir, file)
	data, _ := tree.ReadFile(path) // a file that cannot be read matches nothing
	var grant ir.Grant
	if lock.Get("targets").Get("skill").Get(file).Str() != "sha256:"+sha256Hex(data) || json.Unmarshal(data, &grant) != nil {
		s.Findings.Add(ir.Error, ir.Position{File: path}, CodeStaleSkill, "this is not the policy that %s names; generate the skill again", skillLock)
		return
	}
	for _, scope := range grant.Scopes {
		scope.Checked = true
		s.Scopes = append(s.Scopes, scope)
	}
}

// CheckLater refuses a policy that would undo the source's Scopes: another value for a pin, an unpinned action or a revealed one.
func (s *Source) CheckLater(p ir.Policy) error {
	if len(s.Scopes) == 0 {
		return nil
	}
	stored := ir.Grant{Scopes: s.Scopes}
	return stored.Narrow(s.Whole, ir.Policy{Scopes: p.Scopes, Reveal: p.Reveal})
}

func sha256Hex(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}
