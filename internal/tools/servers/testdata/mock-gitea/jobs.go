package main

import (
	"context"
	"fmt"
	"os"

	"user/api"
	"user/api/tangram"
	"user/report"
)

func main() {
	ctx := context.Background()
	c := api.NewClient(tangram.WithBaseURL(os.Args[1]), tangram.WithPolicy(tangram.AllowAll()), tangram.WithResponseCheck(), tangram.WithToken("made-up"))
	var owner string
	for i := range 7 {
		repo := report.Must(c.Repository.CreateCurrentUserRepo(ctx, api.RepositoryCreateCurrentUserRepoParams{Name: tangram.Ptr(fmt.Sprint("n", i))}))
		owner = *repo.Owner.Login
	}
	report.Job("update", func() (any, error) {
		return c.Repository.RepoEdit(ctx, api.RepositoryRepoEditParams{Owner: owner, Repo: "n1", Description: tangram.Ptr("Café ☕")})
	})
	report.Job("read", func() (any, error) {
		return c.Repository.GetRepo(ctx, api.RepositoryGetRepoParams{Owner: owner, Repo: "n1"})
	})
	report.Must(0, c.Repository.DeleteRepo(ctx, api.RepositoryDeleteRepoParams{Owner: owner, Repo: "n2"}))
	report.Job("deleted", func() (any, error) {
		return c.Repository.GetRepo(ctx, api.RepositoryGetRepoParams{Owner: owner, Repo: "n2"})
	})
	report.Job("list", func() (any, error) {
		repos := c.User.CurrentListReposAll(ctx, api.UserCurrentListReposParams{Limit: tangram.Ptr[int64](2)})
		return report.Each(repos, func(repo *api.Repository) any { return repo.Name })
	})
}
