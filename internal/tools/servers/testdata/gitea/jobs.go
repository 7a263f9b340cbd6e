package main

import (
	"context"
	"encoding/json"
	"os"

	"user/api"
	"user/api/tangram"
	"user/report"
)

func main() {
	ctx, url, username, password := context.Background(), os.Args[1], os.Args[2], os.Args[3]
	options := []tangram.Option{tangram.WithBaseURL(url), tangram.WithPolicy(tangram.AllowAll())}
	token := report.Must(api.NewClient(options...).User.CreateToken(ctx,
		api.UserCreateTokenParams{Username: username, Name: tangram.Ptr("go"), Scopes: []string{"all"}}, tangram.WithBasicAuth(username, password)))
	c := api.NewClient(append(options, tangram.WithToken(*token.SHA1))...)
	owner, repo := username, "demo"

	report.Job("create", func() (any, error) {
		return c.Issue.Create(ctx, api.IssueCreateParams{Owner: owner, Repo: "inbox", Title: tangram.Ptr("go"), Body: tangram.Ptr("Café ☕")})
	})
	report.Job("edit", func() (any, error) {
		label := report.Must(c.Issue.GetLabel(ctx, api.IssueGetLabelParams{Owner: owner, Repo: repo, ID: 1}))
		return c.Issue.EditLabel(ctx, api.IssueEditLabelParams{
			Owner: owner, Repo: repo, ID: *label.ID, Name: label.Name, Color: label.Color, Exclusive: label.Exclusive, Description: tangram.Ptr("go"),
		})
	})
	report.Job("upload", func() (any, error) {
		return c.Issue.CreateAttachment(ctx, api.IssueCreateAttachmentParams{Owner: owner, Repo: repo, Index: 2, Attachment: report.Photo()})
	})
	report.Job("read", func() (any, error) { return c.Issue.Get(ctx, api.IssueGetParams{Owner: owner, Repo: repo, Index: 1}) })
	report.Job("list by link", func() (any, error) {
		issues := c.Issue.ListAll(ctx, api.IssueListParams{Owner: owner, Repo: repo})
		return report.Each(issues, func(issue *api.Issue) any { return issue.Title })
	})
	report.Job("list by total", func() (any, error) {
		labels := c.Issue.ListLabelsAll(ctx, api.IssueListLabelsParams{Owner: owner, Repo: repo, Limit: tangram.Ptr[int64](20)})
		return report.Each(labels, func(label *api.Label) any { return label.Name })
	})
	report.Job("list with a wrong total", func() (any, error) {
		params := api.IssueGetCommentsAndTimelineParams{Owner: owner, Repo: repo, Index: 1, Limit: tangram.Ptr[int64](3)}
		return report.Each(c.Issue.GetCommentsAndTimelineAll(ctx, params), func(comment *api.TimelineComment) any { return comment.Body })
	})
	report.Job("list in an object", func() (any, error) {
		params := api.RepositoryGetTreeParams{Owner: owner, Repo: repo, SHA: "main", Recursive: tangram.Ptr(true), PerPage: tangram.Ptr[int64](3)}
		return report.Each(c.Repository.GetTreeAll(ctx, params), func(entry *api.GitEntry) any { return entry.Path })
	})
	report.Job("list a folder", func() (any, error) {
		var raw *tangram.Response
		params := api.RepositoryRepoGetContentsParams{Owner: owner, Repo: repo, Filepath: "docs"}
		report.Must(c.Repository.RepoGetContents(ctx, params, tangram.WithRawResponse(&raw)))
		defer raw.Body.Close()
		var entries []api.ContentsResponse
		err := json.NewDecoder(raw.Body).Decode(&entries)
		return entries, err
	})
	report.Job("download", func() (any, error) {
		return c.Repository.RepoGetRawFile(ctx, api.RepositoryRepoGetRawFileParams{Owner: owner, Repo: repo, Filepath: "docs/a b.png"})
	})
	report.Job("download an archive", func() (any, error) {
		return c.Repository.RepoGetArchive(ctx, api.RepositoryRepoGetArchiveParams{Owner: owner, Repo: repo, Archive: "main.tar.gz"})
	})
	report.Job("render", func() (any, error) {
		return c.Miscellaneous.RenderMarkdown(ctx, api.MiscellaneousRenderMarkdownParams{Text: tangram.Ptr("*Café*")})
	})
	report.Job("fail", func() (any, error) {
		return c.Repository.CreateCurrentUserRepo(ctx, api.RepositoryCreateCurrentUserRepoParams{Name: tangram.Ptr(repo)})
	})
}
