package cli

import (
	"cmp"
	"io"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/urfave/cli/v2"

	"github.com/tangram-gen/tangram-gen/internal/agent"
	"github.com/tangram-gen/tangram-gen/internal/cli/console"
	"github.com/tangram-gen/tangram-gen/internal/project/doctor"
	"github.com/tangram-gen/tangram-gen/internal/signin"
	"github.com/tangram-gen/tangram-gen/loader"
)

func doctorCommand(con *program) *cli.Command {
	return &cli.Command{
		Name:      "doctor",
		Usage:     "check Pkl, Python, Node and Go, install Pkl, and show who is signed in",
		ArgsUsage: "[pkl|python|node|go]...",
		Description: `Each is needed only for some sources or targets, so this exits 1 only if one
that you name cannot be used.

  tangram-gen doctor
  tangram-gen doctor pkl --fix`,
		Flags: []cli.Flag{
			&cli.BoolFlag{Name: "fix", Usage: "install Pkl " + doctor.PklVersion + " in $TANGRAM_HOME/bin if there is none"},
			&cli.StringFlag{Name: "mirror", Value: doctor.PklReleases, Usage: "download Pkl from under this `URL`; the checksum stays pinned"},
		},
		Action: con.doctor,
	}
}

func (con *program) doctor(c *cli.Context) error {
	programs, err := programsNamed(c.Args().Slice())
	if err != nil {
		return err
	}
	results := make([]doctor.Result, len(programs))
	var checks sync.WaitGroup
	for i, p := range programs {
		checks.Go(func() { results[i] = p.Check(c.Context) })
	}
	checks.Wait()
	fixing := slices.IndexFunc(results, func(r doctor.Result) bool { return c.Bool("fix") && r.Name == "pkl" })
	if fixing >= 0 && results[fixing].Fixable() {
		if err := con.installPkl(c); err != nil {
			return &agent.Error{Code: "install_failed", Message: err.Error()}
		}
		results[fixing] = programs[fixing].Check(c.Context)
	}
	healthy := !slices.ContainsFunc(results, func(r doctor.Result) bool { return r.Status != doctor.OK })
	signIns := signin.List()
	err = con.Succeed(map[string]any{"healthy": healthy, "checks": results, "signIns": signIns}, func(w io.Writer) {
		printChecks(w, results)
		if !c.Args().Present() {
			printSignIns(w, signIns)
		}
	})
	if err == nil && (!healthy && c.Args().Present() || fixing >= 0 && results[fixing].Status != doctor.OK) {
		return console.ExitStatus(1)
	}
	return err
}

func programsNamed(names []string) (programs []doctor.Program, err error) {
	var known []string
	for _, p := range doctor.Programs {
		known = append(known, p.Name)
		if len(names) == 0 || slices.Contains(names, p.Name) {
			programs = append(programs, p)
		}
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			return nil, console.InvalidArguments("%v", loader.NoSuch("check", name, known))
		}
	}
	return programs, nil
}

func (con *program) installPkl(c *cli.Context) error {
	release, err := doctor.ReleaseFor(runtime.GOOS + "/" + runtime.GOARCH)
	if err != nil {
		return err
	}
	defer con.Progress("Downloading Pkl " + doctor.PklVersion)()
	return release.Install(c.Context, c.String("mirror"))
}

func printSignIns(w io.Writer, signIns []signin.Summary) {
	if len(signIns) == 0 {
		return
	}
	console.Printf(w, "\n")
	console.Table(w, "SIGNED IN TO\tPROFILE\tSTATUS\tACCOUNT\tFLOW\tSENT TO", signIns, func(s signin.Summary) []string {
		return []string{oneLine(s.Source), s.Profile, s.Status, cmp.Or(oneLine(s.Account), "-"), cmp.Or(s.Flow, "-"), cmp.Or(strings.Join(s.Origins, " "), s.Path)}
	})
}

func printChecks(w io.Writer, results []doctor.Result) {
	console.Table(w, "PROGRAM\tSTATUS\tVERSION\tNEEDED FOR\tPATH OR REMEDY", results, func(r doctor.Result) []string {
		return []string{r.Name + " " + r.Oldest + "+", string(r.Status), cmp.Or(r.Version, "-"), r.Purpose, cmp.Or(r.Remedy, r.Path)}
	})
}
