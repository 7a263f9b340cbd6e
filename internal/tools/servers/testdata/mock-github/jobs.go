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
	var numbers []int64
	for i := range 7 {
		issue := report.Must(c.Issues.Create(ctx, api.IssuesCreateParams{
			Owner: "o", Repo: "r", Title: api.IssuesCreateTitle{String: tangram.Ptr(fmt.Sprint("n", i))}, Labels: []api.IssuesCreateLabelsItem{{String: tangram.Ptr("bug")}},
		}))
		numbers = append(numbers, issue.Number)
	}
	report.Job("update", func() (any, error) {
		return c.Issues.Update(ctx, api.IssuesUpdateParams{Owner: "o", Repo: "r", IssueNumber: numbers[1], Body: tangram.Value("Café ☕")})
	})
	report.Job("read", func() (any, error) {
		return c.Issues.Get(ctx, api.IssuesGetParams{Owner: "o", Repo: "r", IssueNumber: numbers[1]})
	})
	// An issue can only be closed, and a comment deleted.
	report.Must(c.Issues.Update(ctx, api.IssuesUpdateParams{Owner: "o", Repo: "r", IssueNumber: numbers[2], State: "closed"}))
	comment := report.Must(c.Issues.CreateComment(ctx, api.IssuesCreateCommentParams{Owner: "o", Repo: "r", IssueNumber: numbers[0], Body: "hi"}))
	report.Must(0, c.Issues.DeleteComment(ctx, api.IssuesDeleteCommentParams{Owner: "o", Repo: "r", CommentID: comment.ID}))
	report.Job("deleted", func() (any, error) {
		return c.Issues.GetComment(ctx, api.IssuesGetCommentParams{Owner: "o", Repo: "r", CommentID: comment.ID})
	})
	report.Job("list", func() (any, error) {
		issues := c.Issues.ListForRepoAll(ctx, api.IssuesListForRepoParams{Owner: "o", Repo: "r", PerPage: tangram.Ptr[int64](2), Labels: tangram.Ptr("bug")})
		return report.Each(issues, func(issue *api.Issue) any { return issue.Title })
	})
}
