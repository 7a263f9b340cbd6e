package calls

import (
	"encoding/json"
	"fmt"
	"log"
	"slices"
	"testing"

	"example.test/clients/awkward/tangram"
	"example.test/clients/feed"
	"example.test/clients/server"
)

func TestListAllFollowsCursors(t *testing.T) {
	s := server.Pages(t, map[string]server.Page{
		"/posts":          {Body: `{"posts":[{"id":1},{"id":2}],"next_cursor":"a"}`},
		"/posts?cursor=a": {Body: `{"posts":[],"next_cursor":"b"}`},
		"/posts?cursor=b": {Body: `{"posts":[{"id":3}]}`},
	})
	c, ctx := feed.NewClient(at(s)...), t.Context()
	var posts []*feed.Post

	for post, err := range c.Posts.ListAll(ctx, feed.PostsListParams{}) {
		if err != nil {
			log.Fatal(err)
		}
		posts = append(posts, post)
	}

	equal(t, fmt.Sprint(len(posts), posts[0].ID, posts[1].ID, posts[2].ID), "3 1 2 3")
	for range c.Posts.ListAll(ctx, feed.PostsListParams{}) {
		break
	}
	equal(t, s.Count(), 4)
}

func TestListAllEndsWithItsError(t *testing.T) {
	s := server.Pages(t, map[string]server.Page{"/tags": {Body: `["a"]`, Next: "/tags?page=2"}})
	var got []string
	for tag, err := range feed.NewClient(at(s)...).Tags.ListAllItems(t.Context()) {
		got = append(got, tag+tangram.CodeOf(err))
	}
	equal(t, slices.Equal(got, []string{"a", tangram.CodeUpstreamFailed}), true)
}

func TestAStreamMethodTurnsStreamingOn(t *testing.T) {
	s := server.New(t, 200, "text/event-stream", "data: {\"text\":\"He\"}\n\ndata: {\"text\":\"llo\"}\n\ndata: [DONE]\n\n")
	var text string
	for part, err := range feed.NewClient(at(s)...).Posts.DraftStream(t.Context(), feed.PostsDraftParams{Topic: tangram.Ptr("tea")}) {
		check(t, err)
		text += *part.Text
	}
	equal(t, text, "Hello")
	equal(t, s.Last().Body, `{"topic":"tea","stream":true}`)
}

func TestEventsAreTypedByName(t *testing.T) {
	s := server.New(t, 200, "text/event-stream", "event: added\ndata: {\"id\":7}\n\nevent: notice\ndata: back soon\n\nevent: new\ndata: 1\n\n")
	var events []*feed.PostsWatchEvent
	for event, err := range feed.NewClient(at(s)...).Posts.Watch(t.Context()) {
		check(t, err)
		events = append(events, event)
	}
	equal(t, events[0].Added.Data.ID, 7)
	equal(t, events[1].Notice.Data, "back soon")
	equal(t, string(events[2].Unknown), `{"event":"new","data":1}`)
}

func TestJSONLines(t *testing.T) {
	s := server.New(t, 200, "application/jsonl", "\"a\"\n\"b\"\n")
	var tags string
	for tag, err := range feed.NewClient(at(s)...).Tags.ListAll(t.Context()) {
		check(t, err)
		tags += tag
	}
	equal(t, tags, "ab")
}

func TestParseWebhook(t *testing.T) {
	body := []byte(`{"post":{"id":7}}`)

	payload, err := feed.ParseWebhook(feed.WebhookPostPublished, body)

	check(t, err)
	equal(t, payload.(*feed.PostPublishedPayload).Post.ID, 7)
	payload, err = feed.ParseWebhook("post.pinned", body)
	check(t, err)
	equal(t, string(*payload.(*json.RawMessage)), string(body))
	_, err = feed.ParseWebhook(feed.WebhookPostPublished, body[1:])
	equal(t, err != nil, true)
}
