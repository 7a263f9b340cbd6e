package cli

import (
	"encoding/json"
	"net/url"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/tangram-gen/tangram-gen/internal/agent"
	"github.com/tangram-gen/tangram-gen/internal/cli/console"
	"github.com/tangram-gen/tangram-gen/internal/cli/inputs"
	"github.com/tangram-gen/tangram-gen/internal/errtype"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader"
	"github.com/tangram-gen/tangram-gen/loader/tree"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

func callCommand(con *program) *cli.Command {
	return &cli.Command{
		Name:      "call",
		Usage:     "validate an input and call one action",
		ArgsUsage: "SOURCE REF [NAME=VALUE...]",
		Description: `REF is Resource.Action, an operation id, an action's id or name, or
'METHOD /path/{template}'. Credentials come from the environment variables
that "tangram-gen inspect SOURCE" lists, or with --connected from "connect".

Each NAME=VALUE gives an input, typed by its schema. a.b=VALUE is a field,
a[]=VALUE an item, a=@FILE an upload, a@=FILE a file's text and a:=JSON any value.

  tangram-gen call openapi.yaml Orders.Get id=o1
  tangram-gen call openapi.yaml Orders.Update id=o1 'tags[]=gift' note:=null --allow-mutation
  tangram-gen call openapi.yaml Orders.Create --allow-mutation --confirm < order.json
  tangram-gen call ./orders Order.List --backend http://127.0.0.1:8080
  tangram-gen call openapi.yaml Orders.List --max-items 500 --columns id,customer.name
  tangram-gen call openapi.yaml Reports.Get --files out --output report.pdf
  tangram-gen call openapi.yaml 'GET /status?verbose=1' --raw`,
		Flags: sourceFlags(slices.Concat([]cli.Flag{
			&cli.StringFlag{Name: "input-json", Value: "-", Usage: "the input, a `JSON` object, or - to read it from standard input"},
			&cli.StringFlag{Category: connectionCategory, Name: "backend", Usage: "send the call to `URL` instead of the source's server"},
			&cli.BoolFlag{Category: console.PolicyCategory, Name: "allow-mutation", Usage: "allow the called action to change things"},
			&cli.BoolFlag{Category: console.PolicyCategory, Name: "confirm", Usage: "confirm the called action"},
			endpointFlag(), digestFlag(),
		}, signInFlags(connectionCategory), sendingFlags(), tableFlags(), waitFlags(), wrongDocumentFlags(), localFlags(), console.PolicyFlags(), connectionFlags())...),
		Action: con.call,
	}
}

func (con *program) call(c *cli.Context) error {
	args := c.Args().Slice()
	if len(args) < 2 {
		_, err := console.Arguments(c, "SOURCE", "REF")
		return err
	}
	words, err := inputs.Parse(args[2:])
	if err != nil {
		return console.Invalid(err)
	}
	if err := con.chooseFormat(c); err != nil {
		return err
	}
	source, err := con.load(c, args[0], onlyErrors)
	if err != nil {
		return err
	}
	if err := checkPackageDigest(c, source.Graph); err != nil {
		return err
	}
	s := &sending{program: con, c: c, graph: source.Graph, words: words, account: accountOf(c, args[0], c.String("name"))}
	s.endpoint = s.connectedEndpoint()
	s.policy = console.PolicyOf(c)
	if beside := serverBeside(args[0], source.Graph); beside != "" {
		s.ownServer = tangram.WithBaseURL(beside)
	}
	choose := s.chooseAction
	if c.Bool("raw") {
		choose = s.chooseRequest
	}
	if err := choose(source.Graph, args[1]); err != nil {
		return err
	}
	if c.Bool("local") {
		return s.runLocally(source)
	}
	return s.run()
}

// serverBeside returns the base URL of a development server whose document names no
// server, or a relative one: OpenAPI resolves that against the document's URL. Otherwise it returns "".
func serverBeside(source string, g *ir.Graph) string {
	declared := "/"
	if len(g.Servers) > 0 {
		declared = g.Servers[0].URL
	}
	document, err := url.Parse(source)
	if err != nil || !loader.IsLive(source) || !strings.HasPrefix(declared, "/") || strings.HasPrefix(declared, "//") {
		return ""
	}
	return "http://" + document.Host + declared
}

// chooseAction readies the call of the action that ref names.
func (s *sending) chooseAction(g *ir.Graph, ref string) (err error) {
	s.target, err = lookup(g, ref)
	if err != nil {
		if f, ok := errtype.As[*agent.Error](err); ok && strings.Contains(ref, " /") && !strings.Contains(ref, "{") {
			f.Message += "; to send a request that the document lacks, add --raw"
		}
		return err
	}
	switch input, err := s.gatherInput(g, s.target.Binding); {
	case err != nil:
		return err
	case input == nil:
		s.input = json.RawMessage("{}")
	case input.Is(tree.Object):
		s.input = json.RawMessage(input.JSON())
	default:
		return console.InvalidArguments(`the input must be a JSON object; a whole request body goes under "body"`)
	}
	if err := console.CheckPolicy(g, console.PolicyOf(s.c)); err != nil {
		return err
	}
	s.denied = g.MatchPolicy(console.PolicyOf(s.c), s.target).Deny
	policy := s.policyFor(s.target.Action.ID)
	opts := []tangram.Option{s.ownServer}
	if s.confirmsRules() {
		opts = append(opts, s.runtimePolicy(policy))
	}
	s.client, err = s.callClient(g, s.target.Action, policy, opts...)
	return err
}

// chooseRequest readies a raw request, which the client holds against every action.
func (s *sending) chooseRequest(g *ir.Graph, ref string) error {
	input, err := s.gatherInput(g, nil)
	if err != nil {
		return err
	}
	s.request, err = rawRequest(s.c, ref, input)
	if err != nil {
		return err
	}
	if err := console.CheckPolicy(g, ir.Policy{Scopes: s.policy.Scopes, Only: s.policy.Only}); err != nil {
		return err
	}
	s.client, err = s.callClient(g, nil, s.policyFor("*"), s.ownServer, s.runtimePolicy(s.policyFor("*")))
	if err != nil || len(s.policy.Only) == 0 {
		return err
	}
	if reached, err := s.client.Reached(s.request.Method, s.request.Path); err == nil && len(reached) == 0 { // sending reports a bad request
		return agent.Errorf(tangram.CodePolicyDenied, "not sent: the policy has only some actions, and this request is none of the API's; leave out --only")
	}
	return nil
}

// readInput returns nil for no input, which without --input-json is a terminal or an empty standard input.
func (con *program) readInput(c *cli.Context) (*tree.Node, error) {
	name, data := "--input-json", []byte(c.String("input-json"))
	var findings ir.Findings
	if string(data) == "-" {
		name, data = "<stdin>", nil
		if c.IsSet("input-json") || !console.IsTerminal(con.Stdin) {
			data, findings = tree.Read(name, con.Stdin)
		}
	}
	if findings.Has(ir.Error) {
		return nil, console.InvalidArguments("%v", findings.Err())
	}
	file, findings := tree.ParseJSON(name, data)
	switch {
	case file == nil && findings[0].Code == "source.empty" && c.IsSet("input-json"):
		// The command or variable that should have supplied it has probably failed.
		return nil, console.InvalidArguments("the input is empty; give a JSON object, or {} for no input")
	case file == nil && findings[0].Code == "source.empty":
		return nil, nil
	case file == nil:
		return nil, console.InvalidArguments("%v", findings.Err())
	}
	con.Report(findings, true)
	return file.Root, nil
}

// policyFor has --allow-mutation and --confirm name what is called, and no action whose path its arguments spell.
func (s *sending) policyFor(called string) ir.Policy {
	c, policy := s.c, s.policy
	if c.Bool("allow-mutation") {
		policy.Allow = append(slices.Clip(policy.Allow), called)
	}
	if c.Bool("confirm") {
		policy.Confirmed = append(slices.Clip(policy.Confirmed), called)
	}
	return policy
}

// confirmsRules reports whether --confirm answers for a rule that asks. Unlike --confirmed, it is given for this one call.
func (s *sending) confirmsRules() bool { return s.c.Bool("confirm") && len(s.policy.Scopes) > 0 }

// callClient returns a client for one action, or for a raw request if that is nil.
func (s *sending) callClient(g *ir.Graph, action *ir.Action, policy ir.Policy, more ...tangram.Option) (*tangram.Client, error) {
	c := s.c
	opts, err := connectionOptions(c)
	if err != nil {
		return nil, err
	}
	account, err := s.accountOptions(g)
	if err != nil {
		return nil, err
	}
	extras, err := extraOptions(c)
	if err != nil {
		return nil, err
	}
	opts = slices.Concat(opts, extras, more, account, []tangram.Option{tangram.WithServerErrorBodies()})
	if c.IsSet("backend") {
		opts = append(opts, tangram.WithBaseURL(c.String("backend")))
	}
	called := *g
	called.Connector = forBackend(g, c.String("backend"))
	table := func() *ir.Table {
		if action == nil {
			return called.Table(policy)
		}
		return called.TableFor(policy, action)
	}
	return tangram.NewClient(tangram.NewTable(string(table().JSON())), opts...), nil
}
