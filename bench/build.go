package main

import (
	"fmt"
	"os"
	"path/filepath"
)

// The entrants that are built.
const (
	oapiCodegen = "oapi-codegen"
	ogen        = "ogen"
	netHTTP     = "net/http alone"
)

// oneCall has, for each generator, statements that make a call with its package api and print the result.
type oneCall map[string]string

func building() []contest {
	return []contest{
		coldBuild("build/autotask", autotask, oneCall{
			ours: `fmt.Println(api.NewClient().Tickets.QueryItem(ctx, api.TicketsQueryItemParams{ID: 1}))`,
			oapiCodegen: `c, _ := api.NewClientWithResponses("")
				fmt.Println(c.TicketsQueryItemWithResponse(ctx, 1, &api.TicketsQueryItemParams{}))`,
			ogen: `c, _ := api.NewClient("")
				fmt.Println(c.TicketsQueryItem(ctx, api.TicketsQueryItemParams{ID: 1}))`,
		}),
		coldBuild("build/github", github, oneCall{
			ours: `fmt.Println(api.NewClient().Issues.Get(ctx, api.IssuesGetParams{Owner: "o", Repo: "r", IssueNumber: 7}))`,
		}),
		coldBuild("build/graph", graph, oneCall{
			ours: `fmt.Println(api.NewClient().UsersUser.Get(ctx, api.UsersUserGetParams{UserID: "u"}))`,
		}),
	}
}

var smallCall = oneCall{
	ours:        `fmt.Println(api.NewClient().Books.List(ctx, api.BooksListParams{}))`,
	oapiCodegen: `c, _ := api.NewClientWithResponses(""); fmt.Println(c.ListBooksWithResponse(ctx, nil))`,
	ogen:        `c, _ := api.NewClient("", nil); fmt.Println(c.ListBooks(ctx, api.ListBooksParams{}))`,
}

// coldBuild holds us against each peer that has a call. The others cannot compile the document.
func coldBuild(name, document string, call oneCall) contest {
	var goals []goal
	for _, peer := range []string{oapiCodegen, ogen} {
		if call[peer] != "" {
			goals = append(goals, goal{seconds, ours, peer, .5}, goal{size, ours, peer, .5})
		}
	}
	return contest{name, func(l *lab) (entrants []entrant) {
		for _, generator := range []string{ours, oapiCodegen, ogen} {
			statements := call[generator]
			if statements == "" {
				continue
			} else if l.smoke {
				statements = smallCall[generator]
			}
			dir := l.module(fmt.Sprintf(callingProgram, statements))
			l.run(dir, l.goGenerator(generator, l.document(document))...)
			entrants = append(entrants, l.builder(generator, dir))
		}
		return append(entrants, l.builder(netHTTP, l.module(plainProgram)))
	}, goals}
}

// goGenerator is the command that writes a client to the folder api.
func (l *lab) goGenerator(name, source string) []string {
	return map[string][]string{
		ours:        {l.generator(), "generate", source, "--name", "api", "--go", "api"},
		oapiCodegen: {l.tool("peers/bin/oapi-codegen"), "-generate", "types,client", "-package", "api", "-o", "api/api.go", source},
		ogen:        {l.tool("peers/bin/ogen"), "-config", l.file("bench/peers/ogen.yaml"), "-package", "api", "-target", "api", source},
	}[name]
}

const callingProgram = `package main
import ("context"; "fmt"; "caller/api")
func main() { ctx := context.Background(); %s }`

// plainProgram is the floor: what any client links.
const plainProgram = `package main
import ("encoding/json"; "fmt"; "net/http"; "os")
func main() {
	var result struct{ ID int64 }
	if resp, err := http.Get(os.Args[1]); err == nil { fmt.Println(json.NewDecoder(resp.Body).Decode(&result), result) }
}`

// module makes a module for a program, with the peers' runtimes pinned. Tidying drops those that it does not import.
func (l *lab) module(program string) string {
	dir := l.folder()
	l.write(filepath.Join(dir, "main.go"), program)
	l.write(filepath.Join(dir, "go.mod"), `module caller
go 1.26
require github.com/oapi-codegen/runtime v1.10.1
require github.com/ogen-go/ogen v1.25.0`)
	return dir
}

// builder enters the build of a module, with an empty build cache and its dependencies downloaded.
func (l *lab) builder(name, dir string) entrant {
	l.run(dir, "go", "mod", "tidy")
	return l.afresh(name, func(work string) (cost, error) {
		program := filepath.Join(work, "program")
		cmd := l.command(dir, "go", "build", "-trimpath", "-o", program)
		if !l.smoke {
			cmd.Env = append(cmd.Env, "GOCACHE="+filepath.Join(work, "cache"))
		}
		spent, err := timed(cmd)
		if err != nil {
			return cost{}, err
		}
		info, err := os.Stat(program)
		if err != nil {
			return cost{}, err
		}
		spent[size] = float64(info.Size())
		return spent, nil
	})
}
