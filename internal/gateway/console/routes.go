package console

import "net/http"

// A route's serve returns an error only if it has written nothing.
type route struct {
	pattern string
	role    Role // the least that may use it
	serve   func(*request) error
	isPage  bool // so a browser without a session is led to sign in
}

// Two routes need less than a role.
const (
	anyone   Role = -1
	signedIn Role = 0
)

// An operation is what a page and the API have in common.
type operation func(*request) (any, error)

func (c *Console) routes() []route {
	return []route{
		{pattern: "GET " + SignInPath, role: anyone, serve: c.signIn},
		{pattern: "POST /signin/key", role: signedIn, serve: c.takeKey},
		{pattern: "POST /signout", role: signedIn, serve: c.signOut},
		{pattern: "GET /static/console.css", role: signedIn, serve: file("console.css", "text/css; charset=utf-8")},
		{pattern: "GET /static/console.js", role: signedIn, serve: file("console.js", "text/javascript; charset=utf-8")},
		{pattern: "GET /static/icon.svg", role: signedIn, serve: file("icon.svg", "image/svg+xml")},
		{pattern: "/", role: Viewer, serve: func(*request) error { return notFound("page or operation") }},

		c.page("GET /{$}", "Inbox", "inbox", c.inbox),
		c.page("GET /approvals/{id}", "Approval", "approval", c.approvalPage),
		c.page("GET /activity", "Activity", "activity", c.activityPage),
		c.page("GET /grants", "Grants", "grants", c.listGrants),
		c.page("GET /grants/{id}", "Grant", "grant", c.getGrant),
		c.page("GET /connections", "Connections", "connections", c.listConnections),
		c.page("GET /catalog", "Catalog", "catalog", c.search),
		{pattern: "GET /approvals/{id}/card", role: Viewer, serve: c.serveCard},
		{pattern: "POST /decisions", role: Approver, serve: c.decideByForm},
		form("POST /allowances/{id}/revoke", Approver, c.revokeAllowance, "/grants"),
		form("POST /grants/{id}/revoke", Administrator, c.revokeGrant, "/grants"),
		{pattern: "POST /connections/{name}/check", role: Administrator, serve: c.show("Check", "check", c.checkConnection)},

		{pattern: "GET /api/openapi.yaml", role: Viewer, serve: file("openapi.yaml", "application/yaml")},
		api("GET /api/v1/me", Viewer, func(r *request) (any, error) { return r.who, nil }),
		api("GET /api/v1/waiting", Viewer, c.listWaiting),
		api("GET /api/v1/approvals", Viewer, c.listApprovals),
		api("GET /api/v1/approvals/{id}", Viewer, c.getApproval),
		api("POST /api/v1/decisions", Approver, c.decide),
		api("GET /api/v1/activity", Viewer, c.listActivity),
		api("GET /api/v1/activity/counts", Viewer, c.countActivity),
		{pattern: "GET /api/v1/activity/export", role: Viewer, serve: c.export},
		api("GET /api/v1/grants", Viewer, c.listGrants),
		api("GET /api/v1/grants/{id}", Viewer, c.getGrant),
		api("POST /api/v1/grants/{id}/revoke", Administrator, c.revokeGrant),
		api("POST /api/v1/allowances/{id}/revoke", Approver, c.revokeAllowance),
		api("GET /api/v1/connections", Viewer, c.listConnections),
		api("POST /api/v1/connections/{name}/check", Administrator, c.checkConnection),
		api("GET /api/v1/catalog", Viewer, c.search),
	}
}

func (c *Console) page(pattern, title, template string, op operation) route {
	return route{pattern: pattern, role: Viewer, serve: c.show(title, template, op), isPage: true}
}

func (c *Console) show(title, template string, op operation) func(*request) error {
	return func(r *request) error {
		data, err := op(r)
		if err != nil {
			return err
		}
		return c.render(r, http.StatusOK, template, page{title, r.who, data})
	}
}

func form(pattern string, role Role, op operation, next string) route {
	return route{pattern: pattern, role: role, serve: func(r *request) error {
		_, err := op(r)
		if err == nil {
			r.redirect(next)
		}
		return err
	}}
}

func api(pattern string, role Role, op operation) route {
	return route{pattern: pattern, role: role, serve: func(r *request) error {
		result, err := op(r)
		if err == nil {
			r.writeJSON(http.StatusOK, result)
		}
		return err
	}}
}
