package openapi

import (
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader/tree"
)

// A report collects findings, each once, although a shared node is lowered many times.
type report struct {
	findings ir.Findings
	made     map[ir.Finding]bool
	route    string // of the operation being lowered
}

func (r *report) add(severity ir.Severity, at *tree.Node, code, format string, args ...any) {
	r.findings.Add(severity, at.Position(), code, format, args...)
	last := len(r.findings) - 1
	if r.made[r.findings[last]] {
		r.findings = r.findings[:last]
		return
	}
	r.made[r.findings[last]] = true
	if r.route != "" {
		r.findings[last].Path = r.route
	}
}

func (r *report) note(at *tree.Node, code, format string, args ...any) {
	r.add(ir.Note, at, code, format, args...)
}

func (r *report) warn(at *tree.Node, code, format string, args ...any) {
	r.add(ir.Warning, at, code, format, args...)
}

func (r *report) fail(at *tree.Node, code, format string, args ...any) {
	r.add(ir.Error, at, code, format, args...)
}

// within attributes findings to an operation until the returned function is called.
func (r *report) within(op *Operation) (done func()) {
	r.route = op.route()
	return func() { r.route = "" }
}
