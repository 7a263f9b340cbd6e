package openapi

import "github.com/tangram-gen/tangram-gen/ir"

// A Draft is the graph of a bare document before its secrets are marked. It keeps no part of the tree alive.
type Draft struct {
	graph  *ir.Graph
	places []operationPlace // one for each action
}

// An operationPlace says where an operation is written.
type operationPlace struct {
	method, path string
	at           ir.Position
}

// Finish returns the graph, and the notes that follow the findings of [NewDraft].
func (d *Draft) Finish() (*ir.Graph, ir.Findings) {
	findings := d.markSecrets()
	return d.graph, append(findings, d.noteLikelyReads()...)
}

func (d *Draft) markSecrets() (findings ir.Findings) {
	minting := d.graph.MarkSecrets()
	if len(minting) == 0 {
		return nil
	}
	written := make(map[[2]string]ir.Position, len(d.places))
	for _, p := range d.places {
		written[[2]string{p.method, p.path}] = p.at
	}
	for _, t := range minting {
		b, ref := t.Binding, t.Action.Ref()
		findings.Add(ir.Note, written[[2]string{b.Method, b.Path}], CodeMutatingRead, "%s counts as Irreversible although it is a %s, because it mints a credential; "+
			"set its effect with x-tangram-effect or --effect '%s=EFFECT'", ref, b.Method, ref)
		findings[len(findings)-1].Path = b.Route()
	}
	return findings
}

// noteLikelyReads follows the marking of secrets, since a POST that gets a secret may well be minting it.
func (d *Draft) noteLikelyReads() (findings ir.Findings) {
	for i, a := range d.graph.Actions {
		a.LikelyRead = a.LikelyRead && a.Secrets == ""
		if p := d.places[i]; a.LikelyRead {
			findings.Add(ir.Note, p.at, CodeReadingPost, "%s looks like a read, but is a POST and so counts as Irreversible; "+
				"`tangram-gen inspect` lists all such, and --accept-likely-reads makes them Stateless", a.Ref())
			findings[len(findings)-1].Path = p.method + " " + p.path
		}
	}
	return findings
}
