package consent

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/internal/gateway/store"
	"github.com/tangram-gen/tangram-gen/internal/gateway/upstream"
	"github.com/tangram-gen/tangram-gen/ir"
)

// An Offer is what an operator means to grant.
type Offer struct {
	Policy ir.Policy
	// Needs, if there are any, are allowed, and take the place of "every read".
	Needs             *Needs
	Raw, PermittedRaw []string // "METHOD /path", with * in the path
	Events            []string
	Folder            string
	Rate              store.Rate
	Held              []ir.Scope // of the grant that it would replace; they are kept

	store.Safeguards
	HeldSafeguards store.Safeguards // of that grant too
}

// Missing is something that an app needs and the grant would not give it.
type Missing struct {
	Need     string `json:"need"`
	Message  string `json:"message"`
	Blocking bool   `json:"blocking"` // the app cannot do without it, and the operator has not chosen to deny it
}

// A Draft is a grant that has not been made.
type Draft struct {
	Terms   store.Terms
	Missing []Missing
	Targets []ir.Target // those that it lets be called
}

// Draft settles what an offer says of each action of u as it is now, so that no later graph can widen it.
func (o Offer) Draft(u *upstream.Upstream) (*Draft, error) {
	d := &Draft{Missing: []Missing{}, Terms: store.Terms{Grant: ir.Grant{Rules: ir.Rules{}}, Rate: o.Rate, Events: slices.Clone(o.Events)}}
	if len(o.Events) > 0 && u.Webhook == "" {
		return nil, fmt.Errorf("%s takes no webhooks; add it again with --replace and --webhook", u.Name)
	}
	if err := errors.Join(d.addScopes(u.Graph, o), d.addSafeguards(u.Graph, o)); err != nil {
		return nil, err
	}
	reasons := d.match(u, o.Needs)
	for t := range u.Graph.Targets() {
		reason, needed := reasons[t.Key()]
		match := u.Graph.MatchPolicy(o.Policy, t)
		match.Allow = match.Allow || needed
		rule := match.Rule(t)
		rule.Reason = reason
		switch {
		case match.Deny:
			d.Terms.Rules[t.Key()] = rule
			if needed {
				d.Missing = append(d.Missing, Missing{t.Key(), "--deny or --only refuses it", false})
			}
		case rule.Decision == "", o.Needs != nil && !match.Allow:
		case !d.Terms.Inside(t):
			if needed {
				d.Missing = append(d.Missing, Missing{t.Key(), "it does not take every pinned input, and so needs --unpinned", false})
			}
		case t.Action.Mints() && !match.Reveal:
			if needed {
				d.Missing = append(d.Missing, Missing{t.Key(), "it makes a credential, and so needs --reveal", false})
			}
		default:
			d.Terms.Rules[t.Key()], d.Targets = rule, append(d.Targets, t)
		}
	}
	return d, errors.Join(d.addRoutes(o.Raw, false), d.addRoutes(o.PermittedRaw, true), d.setFolder(o.Folder))
}

// match returns the reason for each action that is needed, and notes the needs that u cannot meet.
func (d *Draft) match(u *upstream.Upstream, needs *Needs) map[string]string {
	reasons := map[string]string{}
	if needs == nil {
		return reasons
	}
	for _, need := range needs.Actions {
		targets, err := u.Graph.Match(need.Action)
		if t, unknown := u.Lookup(need.Action); err != nil && unknown == nil {
			targets, err = []ir.Target{t}, nil
		}
		if err == nil && need.Route != "" && slices.ContainsFunc(targets, func(t ir.Target) bool { return t.Binding.Route() != need.Route }) {
			targets, err = nil, fmt.Errorf("in %s it is not %s", u.Name, need.Route)
		}
		if err != nil {
			d.Missing = append(d.Missing, Missing{need.Action, err.Error(), !need.Optional})
		}
		for _, t := range targets {
			reasons[t.Key()] = need.Reason
		}
	}
	for _, need := range needs.Events {
		if u.Webhook == "" {
			d.Missing = append(d.Missing, Missing{need.Type, u.Name + " takes no webhooks", true})
		} else {
			d.Terms.Events = append(d.Terms.Events, need.Type)
		}
	}
	return reasons
}

func (d *Draft) addRoutes(routes []string, confirmed bool) error {
	for _, route := range routes {
		method, path, _ := strings.Cut(route, " ")
		if !slices.Contains(upstream.RawMethods, method) || !strings.HasPrefix(path, "/") {
			return fmt.Errorf("a raw route is 'METHOD /path', with one of %s, not %q", strings.Join(upstream.RawMethods, ", "), route)
		}
		d.Terms.Routes = append(d.Terms.Routes, store.Route{Method: method, Path: path, Confirmed: confirmed})
	}
	return nil
}

// setFolder resolves links now, since the gateway follows none on the way to the folder.
func (d *Draft) setFolder(folder string) (err error) {
	if folder == "" {
		return nil
	}
	if info, err := os.Stat(folder); err != nil || !info.IsDir() {
		return fmt.Errorf("%s is not a folder; make it first", folder)
	}
	folder, err = filepath.Abs(folder)
	if err == nil {
		d.Terms.Folder, err = filepath.EvalSymlinks(folder)
	}
	return err
}
