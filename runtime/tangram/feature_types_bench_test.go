package tangram

import (
	"encoding/json"
	"fmt"
	"testing"
	"time"
)

// These types have no methods, so encoding/json reads them by itself.
type benchUser struct {
	Login     string     `json:"login"`
	ID        int64      `json:"id"`
	NodeID    string     `json:"node_id"`
	AvatarURL string     `json:"avatar_url"`
	URL       string     `json:"url"`
	ReposURL  string     `json:"repos_url"`
	Type      string     `json:"type"`
	SiteAdmin bool       `json:"site_admin"`
	Extra     rawMembers `json:"-" tangram:"extra"`
}

type benchLabel struct {
	ID    *int64     `json:"id,omitzero"`
	Name  *string    `json:"name,omitzero"`
	Color *string    `json:"color,omitzero"`
	Extra rawMembers `json:"-" tangram:"extra"`
}

type benchIssue struct {
	ID        int64        `json:"id"`
	URL       string       `json:"url"`
	Number    int64        `json:"number"`
	State     string       `json:"state"`
	Title     string       `json:"title"`
	Body      *string      `json:"body,omitzero"`
	User      *benchUser   `json:"user"`
	Labels    []benchLabel `json:"labels"`
	Assignees []benchUser  `json:"assignees,omitzero"`
	Locked    bool         `json:"locked"`
	ClosedAt  *time.Time   `json:"closed_at"`
	CreatedAt time.Time    `json:"created_at"`
	UpdatedAt time.Time    `json:"updated_at"`
	Extra     rawMembers   `json:"-" tangram:"extra"`
}

func benchPage() []benchIssue {
	const url = "https://api.example.com/users/octocat"
	user := benchUser{"octocat", 583231, "MDQ6VXNlcjU4MzIzMQ==", url + "/avatar?v=4", url, url + "/repos", "User", false, nil}
	label := benchLabel{Ptr[int64](208045946), Ptr("bug"), Ptr("f29513"), nil}
	body := "It fails on start.\n\nSteps:\n1. Run `make`\n2. See \"no such file\" in the log — every time, on two machines."
	when := time.Date(2024, 1, 2, 3, 4, 5, 0, time.UTC)
	page := make([]benchIssue, 100)
	for i := range page {
		page[i] = benchIssue{
			ID: int64(1e9 + i), URL: fmt.Sprint(url, "/issues/", i), Number: int64(i), State: "open", Title: "Found a bug",
			Body: &body, User: &user, Labels: []benchLabel{label, label}, Assignees: []benchUser{user}, CreatedAt: when, UpdatedAt: when,
		}
	}
	return page
}

// reportTimeRatio runs both in turn, so that the machine's load hits both alike.
func reportTimeRatio(b *testing.B, ours, standard func() error) {
	b.Helper()
	var spent [2]time.Duration
	for b.Loop() {
		for i, run := range []func() error{ours, standard} {
			start := time.Now()
			if err := run(); err != nil {
				b.Fatal(err)
			}
			spent[i] += time.Since(start)
		}
	}
	b.ReportMetric(spent[0].Seconds()/spent[1].Seconds(), "ours/stdlib")
}

func BenchmarkUnmarshalPage(b *testing.B) {
	data, err := Marshal(benchPage())
	if err != nil {
		b.Fatal(err)
	}
	reportTimeRatio(b,
		func() error { return Unmarshal(data, new([]benchIssue)) },
		func() error { return json.Unmarshal(data, new([]benchIssue)) })
}

func BenchmarkMarshalPage(b *testing.B) {
	page := benchPage()
	reportTimeRatio(b,
		func() error { _, err := Marshal(page); return err },
		func() error { _, err := json.Marshal(page); return err })
}
