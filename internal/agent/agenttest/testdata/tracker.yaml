openapi: 3.1.0
info: { title: Tracker, version: "1" }
paths:
  /issues:
    get:
      operationId: listIssues
      tags: [issues]
      responses:
        "200": { description: All., content: { application/json: { schema: { type: array, items: { $ref: "#/components/schemas/Issue" } } } } }
    post:
      operationId: createIssue
      tags: [issues]
      requestBody: &fields
        content:
          application/json:
            schema: { type: object, properties: { title: { type: string, maxLength: 80 }, state: { enum: [open, closed] } } }
      responses: &issue
        "200": { description: The issue., content: { application/json: { schema: { $ref: "#/components/schemas/Issue" } } } }
  /issues/{id}:
    parameters: [{ name: id, in: path, required: true, schema: { type: integer } }]
    get: { operationId: getIssue, tags: [issues], responses: *issue }
    put: { operationId: updateIssue, tags: [issues], summary: Change an issue, requestBody: *fields, responses: *issue }
components:
  schemas:
    Issue:
      type: object
      required: [id]
      properties: { id: { type: integer }, title: { type: string }, state: { enum: [open, closed] } }
