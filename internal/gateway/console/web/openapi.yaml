openapi: 3.1.0
info:
  title: Operator
  version: "1"
  description: |
    What the console of a tangram-gateway does, as JSON. A request needs the session's cookie or a bearer token.
    Every role may read. Strings that come from agents and APIs are not to be trusted.
servers: [{ url: / }]
security: [{ session: [] }]
paths:
  /api/v1/me:
    get:
      operationId: getSession
      tags: [session]
      summary: Say who is signed in
      responses:
        "200":
          description: The person.
          content:
            application/json:
              schema:
                type: object
                required: [name, role]
                properties: { name: { type: string }, role: { enum: [viewer, approver, administrator] } }
        default: &error { $ref: "#/components/responses/Error" }
  /api/v1/waiting:
    get:
      operationId: listWaiting
      tags: [approvals]
      summary: List the IDs of all the approvals that wait, the oldest first
      responses:
        "200":
          description: The IDs.
          content: { application/json: { schema: { type: object, required: [ids], properties: { ids: &strings { type: array, items: { type: string } } } } } }
        default: *error
  /api/v1/approvals:
    get:
      operationId: listApprovals
      tags: [approvals]
      summary: List the oldest 50 approvals that wait
      responses:
        "200":
          description: The approvals, and how many wait in all.
          content:
            application/json:
              schema:
                type: object
                required: [approvals, waiting]
                properties: { approvals: { type: array, items: { $ref: "#/components/schemas/Approval" } }, waiting: { type: integer } }
        default: *error
  /api/v1/approvals/{id}:
    get:
      operationId: getApproval
      tags: [approvals]
      summary: Get an approval, decided or not
      parameters: &id [{ name: id, in: path, required: true, schema: { type: string } }]
      responses:
        "200": { description: The approval., content: { application/json: { schema: { $ref: "#/components/schemas/Approval" } } } }
        default: *error
  /api/v1/decisions:
    post:
      operationId: decide
      tags: [approvals]
      summary: Approve or deny approvals
      description: Needs an approver. Those that can be decided are, and each other has an error in its result.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [ids, decision]
              additionalProperties: false
              properties:
                ids: { type: array, items: { type: string }, minItems: 1, maxItems: 500 }
                decision: { enum: [approve, deny, allow], description: "`allow` approves one, and adds its `allowance` for an hour." }
                reason: { type: string, maxLength: 1000, description: The agent receives it. }
      responses:
        "200":
          description: A result for each ID, in order.
          content: { application/json: { schema: { type: object, required: [results], properties: { results: { type: array, items: { $ref: "#/components/schemas/Verdict" } } } } } }
        default: *error
  /api/v1/allowances/{id}/revoke:
    post:
      operationId: revokeAllowance
      tags: [allowances]
      summary: End an allowance
      description: Needs an approver.
      parameters: *id
      responses: &revoked
        "200": { description: It holds from the next call on., content: { application/json: { schema: { $ref: "#/components/schemas/Revocation" } } } }
        default: *error
  /api/v1/activity:
    get:
      operationId: listActivity
      tags: [activity]
      summary: List the lines of the audit log, the newest first
      x-tangram-pagination: { kind: cursor, input: cursor, items: entries, next: nextCursor }
      parameters:
        - &subject { name: subject, in: query, schema: { type: string } }
        - &connection { name: connection, in: query, schema: { type: string } }
        - &action { name: action, in: query, schema: { type: string } }
        - &outcome { name: outcome, in: query, schema: { $ref: "#/components/schemas/Outcome" } }
        - &period { name: period, in: query, description: A time that ends now. A month is 30 days., schema: { $ref: "#/components/schemas/Period" } }
        - &since { name: since, in: query, description: Replaces the period's start., schema: &time { type: string, format: date-time } }
        - &until { name: until, in: query, schema: *time }
        - &cursor { name: cursor, in: query, schema: { type: string } }
        - { name: limit, in: query, schema: { type: integer, minimum: 1, maximum: 1000, default: 50 } }
      responses:
        "200":
          description: A page.
          content:
            application/json:
              schema:
                type: object
                required: [entries]
                properties: { entries: { type: array, items: { $ref: "#/components/schemas/Entry" } }, nextCursor: { type: string } }
        default: *error
  /api/v1/activity/counts:
    get:
      operationId: countActivity
      tags: [activity]
      summary: Count calls, refusals and failures, in all and in 48 equal stretches of time
      parameters: [*subject, *connection, *action, *outcome, *period, *since, *until]
      responses:
        "200":
          description: The counts.
          content:
            application/json:
              schema:
                allOf:
                  - &counts { $ref: "#/components/schemas/Counts" }
                  - { required: [buckets], properties: { buckets: { type: array, items: { $ref: "#/components/schemas/Bucket" } } } }
        default: *error
  /api/v1/activity/export:
    get:
      operationId: exportActivity
      tags: [activity]
      summary: Download the lines of the audit log, the newest first
      parameters: [*subject, *connection, *action, *outcome, *period, *since, *until, { name: format, in: query, schema: { enum: [csv, jsonl], default: csv } }]
      responses:
        "200":
          description: CSV with a heading, or the log's own lines.
          content: { "*/*": { schema: { type: string, format: binary } } }
        default: *error
  /api/v1/grants:
    get:
      operationId: listGrants
      tags: [grants]
      summary: List the grants that are not revoked
      x-tangram-pagination: { kind: cursor, input: cursor, items: grants, next: nextCursor }
      parameters: [*subject, *cursor, &limit { name: limit, in: query, schema: { type: integer, minimum: 1, maximum: 200, default: 25 } }]
      responses:
        "200":
          description: A page, by subject and connection.
          content:
            application/json:
              schema:
                type: object
                required: [grants]
                properties: { grants: { type: array, items: { $ref: "#/components/schemas/Grant" } }, nextCursor: { type: string } }
        default: *error
  /api/v1/grants/{id}:
    get:
      operationId: getGrant
      tags: [grants]
      summary: Get a grant, revoked or not
      parameters: *id
      responses:
        "200": { description: The grant., content: { application/json: { schema: { $ref: "#/components/schemas/Grant" } } } }
        default: *error
  /api/v1/grants/{id}/revoke:
    post:
      operationId: revokeGrant
      tags: [grants]
      summary: Revoke a grant
      description: Needs an administrator.
      parameters: *id
      responses: *revoked
  /api/v1/connections:
    get:
      operationId: listConnections
      tags: [connections]
      summary: List the connections, with what the audit log says of their health
      responses:
        "200":
          description: All of them.
          content: { application/json: { schema: { type: object, required: [connections], properties: { connections: { type: array, items: { $ref: "#/components/schemas/Connection" } } } } } }
        default: *error
  /api/v1/connections/{name}/check:
    post:
      operationId: checkConnection
      tags: [connections]
      summary: Check a connection's settings, and call its probe
      description: Needs an administrator. It uses the secrets that the console's own process can read.
      parameters: [{ name: name, in: path, required: true, schema: { type: string } }]
      responses:
        "200": { description: What was found., content: { application/json: { schema: { $ref: "#/components/schemas/Report" } } } }
        default: *error
  /api/v1/catalog:
    get:
      operationId: searchCatalog
      tags: [catalog]
      summary: Search the actions of all connections
      parameters: [{ name: q, in: query, required: true, schema: { type: string } }, *limit]
      responses:
        "200":
          description: The best first.
          content: { application/json: { schema: { type: object, required: [results], properties: { results: { type: array, items: { $ref: "#/components/schemas/Hit" } } } } } }
        default: *error
components:
  securitySchemes:
    session:
      type: http
      scheme: bearer
      description: With OpenID Connect, an access token for one of the console's --oidc-audience. Without, the value of the cookie that the sign-in link sets.
  responses:
    Error:
      description: Nothing was changed.
      content: { application/json: { schema: { type: object, required: [error], properties: { error: { $ref: "#/components/schemas/Problem" } } } } }
  schemas:
    Problem:
      type: object
      required: [code, message]
      properties:
        code: { enum: [invalid_arguments, unauthenticated, forbidden, not_found, conflict, unavailable] }
        message: &string { type: string }
    Effect: { enum: [Stateless, Reversible, Irreversible] }
    Outcome: { enum: [ok, refused, failed, unknown, decision] }
    Period: { enum: [hour, day, week, month, all] }
    Approval:
      type: object
      description: A question about one exact call or one plan. Only its state and its decision ever change.
      required: [id, subject, state, createdAt, expiresAt, connection, action, effect, text]
      properties:
        id: *string
        subject: *string
        state: { enum: [pending, approved, denied, expired, used] }
        createdAt: *time
        expiresAt: *time
        decidedAt: *time
        decidedBy: *string
        reason: *string
        text: { type: string, description: All of it in plain words. }
        connection: *string
        action: { type: string, description: "Of a plan, all its actions, joined by commas." }
        summary: *string
        effect: &effect { $ref: "#/components/schemas/Effect" }
        method: *string
        url: *string
        input: { description: The exact arguments. }
        headers: { type: object, additionalProperties: *string }
        files:
          type: array
          items: { type: object, required: [name, bytes, digest], properties: { name: *string, contentType: *string, bytes: &integer { type: integer }, digest: *string } }
        cursor: *string
        maxItems: *integer
        brokenRules: *string
        overBudget: { type: object, required: [text], properties: { text: *string } }
        change: { $ref: "#/components/schemas/Step" }
        plan: { $ref: "#/components/schemas/Plan" }
        progress: { type: object, required: [done], properties: { done: *integer, unknown: *integer } }
        allowance: { $ref: "#/components/schemas/Allowance" }
    Plan:
      type: object
      required: [id, connections, review]
      properties:
        id: *string
        connections: *strings
        review:
          type: object
          required: [actions, steps]
          properties:
            done: { type: integer, description: "How many steps were done already, and are left out." }
            actions: { type: array, items: { $ref: "#/components/schemas/PlanAction" } }
            steps: { type: array, items: { $ref: "#/components/schemas/Step" } }
    PlanAction:
      type: object
      required: [action, effect, route, steps]
      properties:
        action: *string
        summary: *string
        effect: *effect
        route: *string
        baseUrl: *string
        pinned: &fields { type: array, items: { $ref: "#/components/schemas/Field" } }
        steps: { type: array, items: *integer }
    Step:
      type: object
      description: What a call or a plan's step changes, as it was read when it was asked about.
      required: [step, action]
      properties:
        step: *integer
        action: *string
        where: *fields
        fields: *fields
        omits: *fields
        deletes: *fields
        read: &boolean { type: boolean }
        missing: *boolean
        uploads: { type: array, items: { type: object, required: [name, bytes, sha256], properties: { name: *string, bytes: *integer, sha256: *string } } }
        brokenRules: *string
        noUndo: *string
        notes: *strings
    Field:
      type: object
      required: [name]
      properties:
        name: *string
        before: {}
        after: {}
        from: { type: string, description: What of it comes from an earlier step's result. }
        setBy: { type: integer, description: An earlier step that sets it too. }
    Allowance:
      type: object
      description: Confirms the calls of one action with these path values. A preview has no ID.
      required: [subject, connection, action, grantId, path, expiresAt]
      properties: { id: *string, subject: *string, connection: *string, action: *string, grantId: *string, path: { type: object }, createdBy: *string, expiresAt: *time }
    Verdict:
      type: object
      required: [id]
      properties: { id: *string, error: { $ref: "#/components/schemas/Problem" }, allowance: { $ref: "#/components/schemas/Allowance" } }
    Revocation: { type: object, required: [revoked], properties: { revoked: *string } }
    Entry:
      type: object
      required: [number, time, subject, connection, outcome]
      properties:
        number: *integer
        time: *time
        subject: *string
        connection: *string
        action: *string
        outcome: { $ref: "#/components/schemas/Outcome" }
        target: *string
        code: *string
        grantId: *string
        approvalId: *string
        allowanceId: *string
        replayed: *boolean
        event: { type: string, description: "Of a decision, such as approval.denied." }
        by: { type: string, description: Who made the decision. }
        reason: *string
    Counts:
      type: object
      required: [calls, refusals, failures]
      properties: { calls: { type: integer, description: Includes the other two. }, refusals: *integer, failures: *integer }
    Bucket: { allOf: [*counts, { required: [start], properties: { start: *time } }] }
    Grant:
      type: object
      required: [id, subject, connection, state, grantedBy, createdAt, actions]
      properties:
        id: *string
        subject: *string
        connection: *string
        state: { enum: [active, expired, revoked] }
        grantedBy: *string
        createdAt: *time
        expiresAt: *time
        lastUsedAt: *time
        actions: { type: array, items: { $ref: "#/components/schemas/GrantedAction" } }
        raw: { type: array, items: { type: object, required: [method, path], properties: { method: *string, path: *string, confirmed: *boolean } } }
        events: *strings
        folder: *string
        rate: *string
        scopes: { type: array, items: { type: object }, description: "Its pins, rules and hidden fields." }
        secondApprover: *boolean
        budgets: { type: array, items: { $ref: "#/components/schemas/Budget" } }
        allowances: { type: array, items: { $ref: "#/components/schemas/Allowance" } }
        push: { type: object, required: [to], properties: { to: *string }, description: The origin to which its events are pushed. }
        pushed:
          type: object
          required: [cursor, behind]
          properties: { cursor: *string, behind: { type: integer }, failures: { type: integer }, problem: *string, retryAt: *time }
    GrantedAction:
      type: object
      required: [action, effect, decision, calls]
      properties:
        action: *string
        effect: *effect
        decision: { enum: [allow, confirmation_required, deny] }
        reveal: *boolean
        calls: { type: integer, description: As far back as the audit log is kept. }
        lastUsedAt: *time
    Budget:
      type: object
      required: [measure, per, max, spent]
      properties:
        measure: { enum: [mutations, bytes, sum] }
        input: *string
        per: { enum: [minute, hour, day, week, month] }
        max: &decimal { type: string, description: An exact decimal. }
        spent: *decimal
    Connection:
      type: object
      required: [name, api, owner, createdAt, state, health]
      properties:
        name: *string
        api: *string
        owner: *string
        host: *string
        perUser: *boolean
        createdAt: *time
        state: { enum: [working, failing, unused] }
        health:
          description: The counts are those of the last day.
          allOf: [*counts, { properties: { lastSuccess: *time, lastFailure: *time, failureCode: *string } }]
    Report:
      type: object
      required: [name, state, problems, credentialTested]
      properties:
        name: *string
        state: { type: string, description: "`ready`, or the state of its first problem." }
        probe: *string
        credentialTested: *boolean
        problems: { type: array, items: { type: object, required: [state, message, remedy], properties: { state: *string, message: *string, remedy: *string } } }
    Hit:
      type: object
      required: [connection, ref, method, path, effect, summary, score]
      properties: { connection: *string, ref: *string, method: *string, path: *string, effect: *effect, summary: *string, score: *integer, neededBy: *string }
