package cli

import (
	"github.com/urfave/cli/v2"

	"github.com/tangram-gen/tangram-gen/internal/cli/console"
	"github.com/tangram-gen/tangram-gen/ir"
)

// signInServed gives each source the sign-in that the flags, the configuration or its folder's lock ask for.
func (con *program) signInServed(c *cli.Context, apis []*served) error {
	var without []*served
	for _, api := range apis {
		api.Hint = func(g *ir.Graph, t ir.Target, status int) string {
			return api.account.hint(g, t, status) // as it is once all are settled
		}
		if api.account.profile == "" && flaggedProfile(c) == "" {
			continue // a folder's graph can wait
		}
		g, _, err := api.Open()
		if err != nil {
			return err
		}
		if len(apis) > 1 && api.canDoWithout(c, g) {
			without = append(without, api)
			continue
		}
		if err := api.signIn(c, g); err != nil {
			return err
		}
	}
	for _, api := range without {
		if len(without) == len(apis) {
			g, _, _ := api.Open() // it is open already
			return api.signIn(c, g)
		}
		api.account.profile = ""
		con.Say("%s is not connected, so its credentials come from the environment", api.name)
	}
	return nil
}

// canDoWithout reports whether --connected is meant only for the other sources.
func (api *served) canDoWithout(c *cli.Context, g *ir.Graph) bool {
	if !c.Bool("connected") || c.IsSet("profile") || g.Connector != nil {
		return false
	}
	if api.stored != nil {
		return api.account.profile == ""
	}
	return !api.account.exists(g)
}

func (api *served) signIn(c *cli.Context, g *ir.Graph) error {
	switch asked := flaggedProfile(c); {
	case api.stored == nil || asked == "" || asked == api.account.profile:
	case g.Connector != nil && api.account.profile == "" && asked == ir.DefaultProfile: // its folders have always taken the flag
		api.account = newAccount(asked, api.path)
	default:
		return console.InvalidArguments("%s cannot change the generated folder %s; generate it again with that flag", profileArgument(asked), api.path)
	}
	opts, err := api.account.options(c, g, api.backend)
	api.Options = append(api.Options, opts...)
	return err
}
