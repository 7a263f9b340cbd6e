package gen

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/tangram-gen/tangram-gen/ir"
)

// The files that hold the graph and the policy of a skill and of an MCP folder.
const (
	SkillGraph  = "references/capability-graph.json"
	SkillPolicy = "assets/policy.json"
	MCPGraph    = "graph.json"
	MCPPolicy   = "policy.json"
)

// An AgentPolicy is the policy file of a skill or an MCP folder. Only a skill has backends and files.
type AgentPolicy struct {
	Backend  string   `json:"backend,omitempty"`  // replaces the source's server
	Backends []string `json:"backends,omitempty"` // the base URLs that may be called besides loopback
	Files    string   `json:"files,omitempty"`    // the folder of uploads and downloads
	Profile  string   `json:"profile,omitempty"`  // the stored sign-in that calls use
	ir.Grant
}

// The versions of a policy file. Scopes raise it, so that a program that cannot enforce them
// refuses the file. So does a profile, so that none calls as whoever its environment names.
const (
	agentPolicyFormat    = "2"
	scopedPolicyFormat   = "3"
	signedInPolicyFormat = "4"
)

type agentPolicyFile struct {
	Format string `json:"format"`
	AgentPolicy
}

// JSON returns the file, with one rule to a line, so that a wider policy shows in review.
func (p AgentPolicy) JSON() []byte {
	const rule = `{"action":` // no string holds this, since its quotes would be escaped
	file := agentPolicyFile{agentPolicyFormat, p}
	if len(p.Scopes) > 0 {
		file.Format = scopedPolicyFormat
	}
	if p.Profile != "" {
		file.Format = signedInPolicyFormat
	}
	text := bytes.TrimSuffix(ir.Marshal(file), []byte("]}"))
	text = bytes.ReplaceAll(text, []byte(rule), []byte("\n"+rule))
	return append(text, "\n]}\n"...)
}

// DropsScopes reports whether writing out would replace a policy file that has scopes with one that has none.
func (out Output) DropsScopes() bool {
	scoped := func(data []byte) bool { return len(headOf(data).Scopes) > 0 }
	for _, file := range out.Files {
		if file.Path == SkillPolicy || file.Path == MCPPolicy {
			old, _ := os.ReadFile(filepath.Join(out.Dir, file.Path)) // a new folder has none
			if !scoped(old) {
				return false
			}
			var policy bytes.Buffer
			_ = file.writeTo(&policy) // writing the output reports a fault
			return !scoped(policy.Bytes())
		}
	}
	return false
}

// A policyHead is what can be told of a policy file without its graph.
type policyHead struct {
	Profile string
	Scopes  []json.RawMessage
}

func headOf(policy []byte) (head policyHead) {
	_ = json.Unmarshal(policy, &head) // decoding the whole reports a fault
	return head
}

// Profile returns the stored sign-in that the folder was generated for, or "".
func (f *AgentFolder) Profile() string { return headOf(f.policy).Profile }

// An AgentFolder is a skill or an MCP folder that matched its lock.
type AgentFolder struct {
	dir           string
	graph, policy []byte
}

// IsSkill reports whether path is a skill with a policy, which those of Tangram's SDK lack.
func IsSkill(path string) bool { return holds(path, SkillLock) && holds(path, SkillPolicy) }

// IsMCPFolder reports whether path is meant as an MCP folder, even if files are missing from it.
func IsMCPFolder(path string) bool {
	return !holds(path, "manifests") && (holds(path, "tools.json") || holds(path, MCPPolicy) || holds(path, DefaultLock))
}

func holds(dir, name string) bool {
	_, err := os.Stat(filepath.Join(dir, name))
	return err == nil
}

// OpenAgentFolder checks a skill or an MCP folder against its lock, and reads its graph and policy without decoding them.
func OpenAgentFolder(dir string) (*AgentFolder, error) {
	graphFile, policyFile := MCPGraph, MCPPolicy
	if holds(dir, SkillLock) {
		graphFile, policyFile = SkillGraph, SkillPolicy
	} else if !holds(dir, DefaultLock) { // Verify would settle for a lock in some folder below
		return nil, fmt.Errorf("%s has no %s; generate it again", dir, DefaultLock)
	}
	report, err := Verify(dir)
	if err != nil {
		return nil, err
	}
	if !report.Clean() {
		changes := make([]string, len(report.Changes))
		for i, change := range report.Changes {
			changes[i] = fmt.Sprintf("%s is %s", change.Path, change.Status)
		}
		return nil, fmt.Errorf("%s; restore the folder, or generate it again with --force", strings.Join(changes, ", "))
	}
	graph, graphErr := os.ReadFile(filepath.Join(dir, graphFile))
	policy, policyErr := os.ReadFile(filepath.Join(dir, policyFile))
	if graphErr != nil || policyErr != nil {
		return nil, fmt.Errorf("%s is not a folder that `generate --mcp` or `generate --skill` wrote; name one, or a source", dir)
	}
	return &AgentFolder{dir, graph, policy}, nil
}

// ReadAgentFolder opens and decodes a folder.
func ReadAgentFolder(dir string) (*ir.Graph, *AgentPolicy, error) {
	f, err := OpenAgentFolder(dir)
	if err != nil {
		return nil, nil, err
	}
	return f.Decode()
}

// Decode returns the graph and the policy as they were when the folder was opened.
func (f *AgentFolder) Decode() (*ir.Graph, *AgentPolicy, error) {
	g, err := ir.Decode(f.graph)
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", f.dir, err)
	}
	policy, err := decodePolicy(g, f.policy)
	if err != nil {
		return nil, nil, fmt.Errorf("the policy of %s cannot be read: %w; generate it again", f.dir, err)
	}
	return g, &policy, nil
}

// decodePolicy also migrates a file that says which of a policy's lists named each action.
// An MCP folder's has format 1 and a list of actions, and a skill's has no format and has them by key.
func decodePolicy(g *ir.Graph, data []byte) (AgentPolicy, error) {
	type entry struct {
		Action, Method, Path string
		ir.PolicyMatch
	}
	var file struct {
		agentPolicyFile
		Actions json.RawMessage `json:"actions"`
	}
	err := json.Unmarshal(data, &file)
	if file.Format == agentPolicyFormat || file.Format == scopedPolicyFormat || file.Format == signedInPolicyFormat {
		err = cmp.Or(err, json.Unmarshal(file.Actions, &file.Rules))
		return file.AgentPolicy, err
	} else if file.Format != "1" && file.Format != "" {
		return AgentPolicy{}, errors.New("another version of tangram-gen wrote it")
	}
	entries := map[string]entry{}
	for _, member := range ir.Split(file.Actions) {
		e := entry{Action: member.Key}
		err = cmp.Or(err, json.Unmarshal(member.Value, &e))
		entries[e.Action] = e
	}
	file.Grant = *ir.NewGrant(g, func(t ir.Target) ir.PolicyMatch {
		e := entries[t.Key()]
		if e.Method != t.Binding.Method || e.Path != t.Binding.Path {
			return ir.PolicyMatch{Deny: e.Deny}
		}
		return e.PolicyMatch
	})
	return file.AgentPolicy, err
}
