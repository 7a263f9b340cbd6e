package console

import (
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/tangram-gen/tangram-gen/internal/agent"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// ReadingCategory heads the ReadingFlags in a command's help.
const ReadingCategory = "Reading the source:"

// ReadingFlags say how a source is read.
func ReadingFlags() []cli.Flag {
	const category = ReadingCategory
	return []cli.Flag{
		&cli.StringSliceFlag{Category: category, Name: "overlay", Usage: "apply the OpenAPI overlay in `FILE`"},
		&cli.StringFlag{Category: category, Name: "name", Usage: "the API's `NAME` in packages, ids and credential variables"},
		&cli.StringSliceFlag{Category: category, Name: "include", Usage: "keep only the actions that match `PATTERN`"},
		&cli.StringSliceFlag{Category: category, Name: "exclude", Usage: "leave out the actions that match `PATTERN`"},
		&cli.StringSliceFlag{Category: category, Name: "effect", Usage: "override inferred effects: `PATTERN=EFFECT`, with Stateless, Reversible or Irreversible"},
		&cli.BoolFlag{Category: category, Name: "accept-likely-reads", Usage: "count as Stateless the POSTs that look like reads; inspect lists them"},
		&cli.StringSliceFlag{Category: category, Name: "credential-param", Usage: "treat the parameter or field `NAME` as a credential, not an input"},
		&cli.StringSliceFlag{Category: category, Name: "webhooks", Usage: "give types only to the payloads of the webhooks that match `PATTERN`"},
		&cli.StringFlag{Category: category, Name: "ref-root", Usage: "let file references reach anywhere under `DIR`"},
		&cli.BoolFlag{Category: category, Name: "remote-refs", Usage: "fetch references to URLs"},
		&cli.BoolFlag{Category: category, Name: "fetch-pkl", Usage: "let Pkl download the dependencies that a package pins"},
	}
}

// LoaderOptions reads the ReadingFlags.
func (con *Console) LoaderOptions(c *cli.Context) (loader.Options, error) {
	opts := loader.Options{
		Name:              c.String("name"),
		Overlays:          c.StringSlice("overlay"),
		Include:           c.StringSlice("include"),
		Exclude:           c.StringSlice("exclude"),
		CredentialParams:  c.StringSlice("credential-param"),
		Webhooks:          c.StringSlice("webhooks"),
		AcceptLikelyReads: c.Bool("accept-likely-reads"),
		Strict:            c.Bool("strict"),
		RefRoot:           c.String("ref-root"),
		RemoteRefs:        c.Bool("remote-refs"),
		FetchPkl:          c.Bool("fetch-pkl"),
		Stdin:             con.Stdin,
	}
	for _, rule := range c.StringSlice("effect") {
		at := strings.LastIndexByte(rule, '=')
		effect, ok := ir.ParseEffect(rule[at+1:])
		if at < 1 || !ok {
			return opts, InvalidArguments("--effect %q is not PATTERN=Stateless, PATTERN=Reversible or PATTERN=Irreversible", rule)
		}
		opts.Effects = append(opts.Effects, loader.EffectRule{Pattern: rule[:at], Effect: effect})
	}
	return opts, nil
}

// FindingsFailure is the failure of a command whose findings hold an error, and have been reported.
func FindingsFailure(findings ir.Findings) *agent.Error {
	errs := withSeverity(findings, ir.Error)
	return &agent.Error{Code: CodeSourceInvalid, Message: errs[:min(len(errs), mostShown[ir.Error])].Err().Error(), Cause: ErrShown}
}

// SourceFailure is [FindingsFailure] with the code that Tangram gives for that kind of source.
func SourceFailure(source *loader.Source) *agent.Error {
	errs := withSeverity(source.Findings, ir.Error)
	f := FindingsFailure(errs)
	switch {
	case source.Kind == loader.Missing || slices.ContainsFunc(errs, isAboutArguments):
		f.Code = tangram.CodeInvalidArguments
	case errs[0].Code == loader.CodeStaleSkill:
		f.Code = tangram.CodeGraphStale
	case source.Kind == loader.Package:
		f.Code = CodeManifestInvalid
	case source.Kind == loader.GraphFile:
		f.Code = tangram.CodeGraphInvalid
	}
	return f
}

func isAboutArguments(f ir.Finding) bool {
	return slices.Contains([]string{loader.CodeOption, "layout.package_root"}, f.Code)
}
