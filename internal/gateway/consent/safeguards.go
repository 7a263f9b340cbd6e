package consent

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tangram-gen/tangram-gen/internal/gateway/store"
	"github.com/tangram-gen/tangram-gen/ir"
)

// addSafeguards keeps each of the replaced grant that the offer does not restate, apart from an expiry that has passed.
func (d *Draft) addSafeguards(g *ir.Graph, o Offer) error {
	held := o.HeldSafeguards
	d.Terms.Safeguards = store.Safeguards{
		ExpiresAt: o.ExpiresAt, Budgets: store.WithBudgets(held.Budgets, o.Budgets...), SecondApprover: o.SecondApprover || held.SecondApprover,
	}
	if o.ExpiresAt.IsZero() && !held.Expired() {
		d.Terms.ExpiresAt = held.ExpiresAt
	}
	mutations := slices.DeleteFunc(slices.Collect(g.Targets()), func(t ir.Target) bool { return t.Action.Effect == ir.Stateless })
	for _, b := range o.Budgets {
		if b.Measure != store.Sum {
			continue
		}
		if err := g.CheckInput(mutations, b.Input); err != nil {
			return fmt.Errorf("a budget adds up an input of mutations, and of those of %s, %w", g.Name, err)
		}
	}
	return nil
}

// budgetLines say what each budget counts, so that a mutation which it leaves out is seen to be.
func (d *Draft) budgetLines(g *ir.Graph) (lines []string) {
	for _, b := range d.Terms.Budgets {
		var refs []string
		for _, t := range d.Targets {
			if b.Measure == store.Sum && t.Action.Effect != ir.Stateless && g.HasInput(t.Binding, b.Input) {
				refs = append(refs, oneLine(t.Action.Ref()))
			}
		}
		switch refs = slices.Compact(refs); {
		case b.Measure != store.Sum:
			lines = append(lines, b.String())
		case len(refs) == 0:
			lines = append(lines, b.String()+", which none of its actions takes")
		default:
			lines = append(lines, b.String()+", counted in "+strings.Join(refs, ", "))
		}
	}
	return lines
}

// SafeguardSentences say when a grant ends, and who may approve under it.
func SafeguardSentences(s store.Safeguards) (sentences []string) {
	if !s.ExpiresAt.IsZero() {
		sentences = append(sentences, "The grant ends at "+s.ExpiresAt.Local().Format(time.DateTime)+".")
	}
	if s.SecondApprover {
		sentences = append(sentences, "Its subject may not approve its calls.")
	}
	return sentences
}
