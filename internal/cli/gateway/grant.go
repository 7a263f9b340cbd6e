package gateway

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/tangram-gen/tangram-gen/gen"
	"github.com/tangram-gen/tangram-gen/internal/cli/console"
	"github.com/tangram-gen/tangram-gen/internal/gateway/consent"
	"github.com/tangram-gen/tangram-gen/internal/gateway/store"
	"github.com/tangram-gen/tangram-gen/internal/gateway/upstream"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/ir/describe"
)

func (p *program) grantCommand() *cli.Command {
	return &cli.Command{Name: "grant", Usage: "say what a subject may do with a connection", Subcommands: []*cli.Command{
		onStore(&cli.Command{
			Name: "add", ArgsUsage: "SUBJECT", Usage: "grant a connection, in the place of any earlier grant of it",
			Description: "A mutation that is allowed and not confirmed waits for an approval each time.\n" +
				"The pins, rules, hidden fields, budgets, expiry and second approver of the earlier grant are kept. To be rid of them, revoke it first.",
			Flags: append([]cli.Flag{
				&cli.StringFlag{Name: "connection", Usage: "the connection's `NAME`"},
				&cli.StringFlag{Name: "needs", Usage: "allow what a needs `FILE`, a skill or an MCP folder lists, and no other read"},
				&cli.StringFlag{Name: "rate", Usage: "at most `N/UNIT` calls, by second, minute, hour or day"},
				&cli.StringFlag{Name: "files", Usage: "let uploads name files under `DIR`"},
				&cli.StringSliceFlag{Name: "events", Usage: "let it read the events whose type matches `PATTERN`"},
				&cli.StringSliceFlag{Name: "raw", Usage: "allow raw requests that match `'METHOD /path/*'`; a mutation needs approval"},
				&cli.StringSliceFlag{Name: "permit-raw", Usage: "allow raw requests that match `'METHOD /path/*'`, without approval"},
				&cli.BoolFlag{Name: "dry-run", Usage: "show the summary and what is missing, and grant nothing"},
				&cli.BoolFlag{Name: "yes", Usage: "on a terminal, do not ask"},
			}, slices.Concat(pushFlags(), safeguardFlags(), console.AgentPolicyFlags())...),
		}, p.addGrant),
		onStore(&cli.Command{Name: "list", ArgsUsage: "[SUBJECT]", Usage: "list the grants in force", Flags: []cli.Flag{
			&cli.BoolFlag{Name: "all", Usage: "list revoked ones too"},
		}}, p.listGrants),
		onStore(&cli.Command{Name: "revoke", ArgsUsage: "ID|SUBJECT", Usage: "revoke a grant, or a subject's, from the next call on", Flags: []cli.Flag{
			&cli.StringFlag{Name: "connection", Usage: "only the subject's grant of `NAME`"},
		}}, p.revokeGrants),
		onStore(&cli.Command{Name: "skip", ArgsUsage: "ID", Usage: "pass over the event that a grant's push keeps failing at"}, p.skipPush),
		{Name: "needs", ArgsUsage: "DIR", Usage: "derive a needs file from a generated skill or MCP folder", Action: p.deriveNeeds, Flags: []cli.Flag{
			&cli.StringFlag{Name: "output", Usage: "write it to a new `FILE`"},
		}},
	}}
}

func offerOf(s *session) (offer consent.Offer, err error) {
	offer = consent.Offer{
		Policy: console.PolicyOf(s.Context), Raw: s.StringSlice("raw"), PermittedRaw: s.StringSlice("permit-raw"),
		Events: s.StringSlice("events"), Folder: s.String("files"),
	}
	if s.String("connection") == "" {
		return offer, console.InvalidArguments("say what is granted, with --connection NAME")
	}
	if s.IsSet("rate") {
		if err := offer.Rate.UnmarshalText([]byte(s.String("rate"))); err != nil {
			return offer, console.InvalidArguments("--rate %v", err)
		}
	}
	if offer.Safeguards, err = safeguardsOf(s); err != nil {
		return offer, err
	}
	if s.IsSet("needs") {
		offer.Needs, err = readNeeds(s.String("needs"))
		if err != nil {
			return offer, console.InvalidArguments("%v", err)
		}
	}
	return offer, checkSubject(s.args[0])
}

// readNeeds reads a needs file, or derives one from a generated skill or MCP folder.
func readNeeds(path string) (*consent.Needs, error) {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return consent.ReadNeeds(path)
	}
	if !gen.IsSkill(path) && !gen.IsMCPFolder(path) {
		return nil, fmt.Errorf("%s is neither a generated skill nor a generated MCP folder", path)
	}
	g, policy, err := gen.ReadAgentFolder(path)
	if err != nil {
		return nil, err
	}
	return consent.NeedsOf(g, &policy.Grant), nil
}

// A proposal is what `grant add` prints.
type proposal struct {
	Granted  bool               `json:"granted"`
	Grant    *store.Grant       `json:"grant"`
	Replaces string             `json:"replaces,omitempty"`
	Summary  string             `json:"summary"`
	Missing  []consent.Missing  `json:"missing"`
	Problems []upstream.Problem `json:"problems"`

	keepsScopes, keepsSafeguards bool // of the grant that it replaces
}

func (pr *proposal) print(w io.Writer) {
	console.Printf(w, "%s", pr.Summary)
	if pr.Replaces != "" {
		console.Printf(w, "This replaces %s, and tokens that were issued for that stop working.\n", pr.Replaces)
	}
	if pr.keepsScopes {
		console.Printf(w, "It keeps that grant's pins, rules and hidden fields; to be rid of them, revoke that grant first.\n")
	}
	if pr.keepsSafeguards {
		console.Printf(w, "It keeps what has been spent, and that grant's budgets, expiry and second approver unless they are given again.\n")
	}
	if len(pr.Missing)+len(pr.Problems) > 0 {
		console.Printf(w, "What is missing:\n")
	}
	for _, lack := range pr.Missing {
		console.Printf(w, "  %q: %s\n", lack.Need, strings.ReplaceAll(lack.Message, "\n", " "))
	}
	printProblems(w, pr.Problems)
}

func (p *program) propose(s *session) (*proposal, error) {
	offer, err := offerOf(s)
	if err != nil {
		return nil, err
	}
	upstreams, err := s.upstreams(s.String("connection"))
	if err != nil {
		return nil, err
	}
	subject, u := s.args[0], upstreams[0]
	if err := p.ReviewPolicy(offer.Policy, u.Graph); err != nil {
		return nil, err
	}
	held, err := s.store.Grants(s.ctx, subject, false)
	if err != nil {
		return nil, err
	}
	var replaced store.Grant
	if i := slices.IndexFunc(held, func(g store.Grant) bool { return g.Connection == u.Name }); i >= 0 {
		replaced = held[i]
	}
	offer.Held, offer.HeldSafeguards = replaced.Scopes, replaced.Safeguards
	draft, err := offer.Draft(u)
	if err != nil {
		return nil, console.InvalidArguments("%v", err)
	}
	draft.Terms.GrantedBy = operator()
	pr := &proposal{
		Replaces: replaced.ID, keepsScopes: len(replaced.Scopes) > 0, keepsSafeguards: replaced.HasSafeguards(),
		Grant:   &store.Grant{Subject: subject, Connection: u.Name, Terms: draft.Terms},
		Summary: draft.Summary(subject, u), Missing: draft.Missing, Problems: u.Problems(draft.Targets),
	}
	return pr, p.addPush(s, pr, replaced.Push)
}

func (p *program) addGrant(s *session) error {
	pr, err := p.propose(s)
	if err != nil {
		return err
	} else if s.Bool("dry-run") {
		return p.Succeed(pr, pr.print)
	}
	if i := slices.IndexFunc(pr.Missing, func(lack consent.Missing) bool { return lack.Blocking }); i >= 0 {
		return console.InvalidArguments("nothing was granted, because the app needs %q: %s; --dry-run shows all that is missing", pr.Missing[i].Need, pr.Missing[i].Message)
	}
	asks := !p.Envelopes && console.IsTerminal(p.Stdin) && !s.Bool("yes")
	if asks && !p.agrees(s, pr) {
		return console.InvalidArguments("nothing was granted")
	}
	pr.Replaces, err = s.store.AddGrant(s.ctx, pr.Grant)
	if errors.Is(err, store.ErrScopeDropped) {
		return console.InvalidArguments("nothing was granted, because the subject got another grant meanwhile; run the command again")
	} else if err != nil {
		return ifNotFound(err, noConnection(pr.Grant.Connection))
	}
	pr.Granted = true
	return p.Succeed(pr, func(w io.Writer) {
		if !asks {
			pr.print(w)
		}
		console.Printf(w, "Granted as %s.\n", pr.Grant.ID)
	})
}

func (p *program) agrees(s *session, pr *proposal) bool {
	return p.Succeed(nil, func(w io.Writer) { pr.print(w); console.Printf(w, "Grant this? [y/N] ") }) == nil && p.Agrees(s.ctx)
}

func (p *program) listGrants(s *session) error {
	if len(s.args) > 1 {
		return console.InvalidArguments("name one subject, or none")
	}
	grants, err := s.store.Grants(s.ctx, s.Args().First(), s.Bool("all"))
	if err != nil {
		return err
	}
	limits, err := limitsOf(s, grants)
	if err != nil {
		return err
	}
	listed, err := s.withSpending(grants)
	if err == nil {
		err = s.addPushStates(listed)
	}
	if err != nil {
		return err
	}
	return p.Succeed(map[string]any{"grants": listed}, func(w io.Writer) {
		table(w, "There are no grants.", "ID SUBJECT CONNECTION READS CHANGES ASKS RATE STATE", grants, grantRow)
		for _, g := range listed {
			g.printSafeguards(w)
			g.printPush(w)
			if len(g.Scopes) > 0 {
				console.Printf(w, "\n%s is held to these limits:\n  %s\n", g.ID, strings.Join(limits[g.ID], "\n  "))
			}
		}
	})
}

// limitsOf returns the scopes of each grant in plain words, by its ID.
func limitsOf(s *session, grants []store.Grant) (map[string][]string, error) {
	limits, graphs := map[string][]string{}, map[string]*ir.Graph{}
	for _, g := range grants {
		graph := graphs[g.Connection]
		switch {
		case len(g.Scopes) == 0:
			continue
		case !g.RevokedAt.IsZero():
			graph = new(ir.Graph) // its connection may be gone, and the graph only shortens names
		case graph == nil:
			upstreams, err := s.upstreams(g.Connection)
			if err != nil {
				return nil, err
			}
			graph, graphs[g.Connection] = upstreams[0].Graph, upstreams[0].Graph
		}
		for _, sentence := range graph.ScopeSentences(g.Scopes) {
			limits[g.ID] = append(limits[g.ID], describe.Shorten(sentence, 1000))
		}
	}
	return limits, nil
}

func grantRow(g store.Grant) []string {
	var reads, changes, asks int
	for _, rule := range g.Rules {
		switch {
		case rule.Decision == ir.ConfirmationRequired:
			asks++
		case rule.Decision == ir.Allowed && rule.Effect == ir.Stateless:
			reads++
		case rule.Decision == ir.Allowed:
			changes++
		}
	}
	state := "since " + local(g.CreatedAt)
	if !g.RevokedAt.IsZero() {
		state = "revoked " + local(g.RevokedAt)
	} else if g.Expired() {
		state = "expired " + local(g.ExpiresAt)
	}
	return []string{g.ID, g.Subject, g.Connection, strconv.Itoa(reads), strconv.Itoa(changes), strconv.Itoa(asks), cmp.Or(g.Rate.String(), "none"), state}
}

func (p *program) revokeGrants(s *session) error {
	grants, err := s.store.Grants(s.ctx, "", false)
	if err != nil {
		return err
	}
	var ids []string
	for _, g := range grants {
		if (g.ID == s.args[0] || g.Subject == s.args[0]) && (!s.IsSet("connection") || g.Connection == s.String("connection")) {
			ids = append(ids, g.ID)
		}
	}
	none := console.InvalidArguments("%q names no grant in force; `grant list` shows them", s.args[0])
	if len(ids) == 0 {
		return none
	} else if err := s.store.RevokeGrants(s.ctx, store.Operator{Name: operator()}, ids...); err != nil {
		return ifNotFound(err, none)
	}
	return p.Succeed(map[string]any{"revoked": ids}, func(w io.Writer) { console.Printf(w, "Revoked %s.\n", strings.Join(ids, ", ")) })
}

func (p *program) deriveNeeds(c *cli.Context) error {
	needs, err := readNeeds(c.Args().First())
	if err != nil {
		return console.InvalidArguments("%v", err)
	}
	text, err := json.MarshalIndent(needs, "", "  ")
	if err != nil {
		return err
	}
	if path := c.String("output"); path != "" {
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
		if err == nil {
			_, err = file.Write(append(text, '\n'))
			err = errors.Join(err, file.Close())
		}
		if err != nil {
			return console.InvalidArguments("%v; give --output a new file", err)
		}
	}
	return p.Succeed(needs, func(w io.Writer) { console.PrintJSON(w, text) })
}
