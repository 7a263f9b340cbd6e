package console

import (
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/tangram-gen/tangram-gen/internal/gateway/consent"
	"github.com/tangram-gen/tangram-gen/internal/gateway/store"
	"github.com/tangram-gen/tangram-gen/ir"
)

const (
	allowanceTime = time.Hour
	maxCards      = 50      // in the inbox at once
	maxCardBytes  = 1 << 16 // of an approval's JSON, above which it is decided only on its own page
)

// An approval has what can be worked out about it.
type approval struct {
	store.Approval
	Text      string              `json:"text"`
	Progress  *store.PlanProgress `json:"progress,omitempty"`
	Allowance *store.Allowance    `json:"allowance,omitempty"` // that the decision "allow" would add
}

func (c *Console) approval(r *request, id string) (a approval, err error) {
	if a.Approval, err = c.store.Approval(r.Context(), id); err != nil {
		return a, ifNotFound(err, "approval; a decided one is kept for as long as `serve --keep-calls` says")
	}
	if r.isAPI() {
		a.Text = consent.Question(a.Approval)
	}
	if preview, err := a.Approval.Allowance(allowanceTime); err == nil && a.State == store.Pending {
		a.Allowance = &preview
	}
	if a.Plan != nil {
		a.Progress = new(store.PlanProgress)
		*a.Progress, err = c.store.PlanProgress(r.Context(), a.Plan.ID)
	}
	return a, err
}

func ifNotFound(err error, what string) error {
	if errors.Is(err, store.ErrNotFound) {
		return notFound(what)
	}
	return err
}

func (c *Console) getApproval(r *request) (any, error) { return c.approval(r, r.PathValue("id")) }

func (c *Console) listWaiting(r *request) (any, error) {
	ids, err := c.store.PendingIDs(r.Context())
	return map[string]any{"ids": append([]string{}, ids...)}, err
}

// listApprovals gives the oldest that wait. Deciding them makes room for the others.
func (c *Console) listApprovals(r *request) (any, error) {
	ids, err := c.store.PendingIDs(r.Context())
	approvals := make([]approval, min(len(ids), maxCards))
	for i := 0; i < len(approvals) && err == nil; i++ {
		approvals[i], err = c.approval(r, ids[i])
	}
	return map[string]any{"approvals": approvals, "waiting": len(ids)}, err
}

// card only informs: the store holds a decision to the grant.
func (c *Console) card(r *request, id string, alone bool) (shown card, err error) {
	if shown.approval, err = c.approval(r, id); err != nil {
		return shown, err
	}
	shown.Alone, shown.TooLong = alone, !alone && len(ir.Marshal(shown.Request)) > maxCardBytes
	if !r.who.IsApprover() || shown.TooLong {
		return shown, nil
	}
	if shown.State == store.Pending {
		if err = c.store.CheckApprover(r.Context(), shown.Approval, r.who.operator()); errors.Is(err, store.ErrOwnCall) {
			shown.IsOwn, err = true, nil
		}
		shown.MayApprove = !shown.IsOwn
	}
	shown.MayDeny = shown.State == store.Pending || alone && shown.State == store.Approved
	return shown, err
}

func (c *Console) inbox(r *request) (any, error) {
	ids, err := c.store.PendingIDs(r.Context())
	cards := make([]card, min(len(ids), maxCards))
	for i := 0; i < len(cards) && err == nil; i++ {
		cards[i], err = c.card(r, ids[i], false)
	}
	return map[string]any{"Cards": cards, "Waiting": len(ids), "Most": maxCards}, err
}

func (c *Console) approvalPage(r *request) (any, error) { return c.card(r, r.PathValue("id"), true) }

// serveCard gives the inbox's script one more card.
func (c *Console) serveCard(r *request) error {
	shown, err := c.card(r, r.PathValue("id"), false)
	if err != nil {
		return err
	}
	return c.render(r, http.StatusOK, "card", shown)
}

// A decision names its approvals one by one. An approval never changes under its ID, so what is decided is what was shown.
type decision struct {
	IDs      []string `json:"ids"`
	Decision string   `json:"decision"`
	Reason   string   `json:"reason"`
}

func (d *decision) readForm(r *request) {
	*d = decision{r.PostForm["id"], r.PostForm.Get("decision"), strings.ReplaceAll(r.PostForm.Get("reason"), "\r\n", "\n")}
}

// A verdict says what became of one approval of a decision.
type verdict struct {
	ID        string           `json:"id"`
	Error     *problem         `json:"error,omitempty"`
	Allowance *store.Allowance `json:"allowance,omitempty"`
}

func (c *Console) decide(r *request) (any, error) {
	verdicts, err := c.verdicts(r)
	return map[string]any{"results": verdicts}, err
}

func (c *Console) verdicts(r *request) ([]verdict, error) {
	const maxIDs = 500
	var d decision
	if err := r.read(&d); err != nil {
		return nil, err
	}
	state, known := map[string]store.State{"approve": store.Approved, "deny": store.Denied, "allow": store.Approved}[d.Decision]
	switch {
	case !known:
		return nil, invalid("the decision is approve, deny or allow")
	case len(d.IDs) == 0 || len(d.IDs) > maxIDs:
		return nil, invalid("choose from 1 to %d approvals", maxIDs)
	case d.Decision == "allow":
		return c.allow(r, d)
	}
	refusals, err := c.store.DecideAll(r.Context(), d.IDs, store.Decision{State: state, By: r.who.operator(), Reason: d.Reason})
	if errors.Is(err, store.ErrBadReason) {
		return nil, invalid("%v", err)
	}
	verdicts := make([]verdict, len(d.IDs))
	for i, id := range d.IDs {
		verdicts[i] = verdict{ID: id, Error: refusalOf(refusals[id])}
	}
	return verdicts, err
}

func (c *Console) allow(r *request, d decision) ([]verdict, error) {
	if len(d.IDs) > 1 {
		return nil, invalid("an allowance is given for one approval at a time")
	}
	made, err := c.store.Allow(r.Context(), d.IDs[0], r.who.operator(), d.Reason, allowanceTime)
	if errors.Is(err, store.ErrBadReason) {
		return nil, invalid("%v", err)
	} else if refusal := refusalOf(err); refusal != nil {
		return []verdict{{ID: d.IDs[0], Error: refusal}}, nil
	}
	return []verdict{{ID: d.IDs[0], Allowance: &made}}, err
}

// refusalOf returns nil for an error that is not the store's refusal of a decision.
func refusalOf(err error) *problem {
	switch {
	case errors.Is(err, store.ErrNotFound):
		return &problem{http.StatusNotFound, "not_found", "not decided: there is no such approval"}
	case errors.Is(err, store.ErrOwnCall):
		return &problem{http.StatusForbidden, "forbidden", "not decided: " + err.Error()}
	case errors.As(err, new(store.TooLateError)), errors.As(err, new(store.NoAllowanceError)):
		return &problem{http.StatusConflict, "conflict", "not decided: " + err.Error()}
	}
	return nil
}

func (c *Console) decideByForm(r *request) error {
	verdicts, err := c.verdicts(r)
	if err != nil {
		return err
	}
	refused := slices.DeleteFunc(slices.Clone(verdicts), func(v verdict) bool { return v.Error == nil })
	switch {
	case len(refused) > 0:
		return c.render(r, refused[0].Error.Status, "refused", page{"Not decided", r.who, map[string]any{"Refused": refused, "Decided": len(verdicts) - len(refused)}})
	case r.PostForm.Has("alone"):
		r.redirect("/approvals/" + verdicts[0].ID)
	default:
		r.redirect("/")
	}
	return nil
}
