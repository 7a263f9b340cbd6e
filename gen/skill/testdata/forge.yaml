openapi: 3.1.0
info: { title: Forge, version: "1" }
servers:
  - url: https://api.forge.invalid/v1
paths:
  /users:
    get:
      operationId: listUsers
      tags: [users]
      responses:
        "200": { description: The users. }
  /repos/{owner}/issues:
    parameters:
      - { name: owner, in: path, required: true, schema: { type: string } }
    get:
      operationId: listIssues
      tags: [issues]
      responses:
        "200": { description: The issues., content: { application/json: { schema: { type: array } } } }
    post:
      operationId: createIssue
      tags: [issues]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                title: { type: string }
                bounty: { type: integer }
      responses:
        "200": { description: The issue. }
