openapi: 3.1.0
info: {title: Forge, version: "1"}
paths:
  /user:
    get:
      operationId: getUser
      tags: [users]
      responses: {"200": {description: ok, content: {application/json: {schema: {$ref: "#/components/schemas/User"}}}}}
  /repos/{owner}/{repo}/issues:
    parameters: &place
      - {name: owner, in: path, required: true, schema: {type: string, maxLength: 10}}
      - {name: repo, in: path, required: true, schema: {type: string}}
    get:
      operationId: listIssues
      tags: [issues]
      parameters:
        - {name: page, in: query, schema: {type: integer}}
        - {name: state, in: query, schema: {type: string, enum: [open, closed, all], default: all}}
      responses: {"200": {description: ok, content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Issue"}}}}}}
    post:
      operationId: createIssue
      tags: [issues]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Issue"}, example: {title: Hi, bounty: {amount: 9000}}}}}
      responses: {"201": {description: ok, content: {application/json: {schema: {$ref: "#/components/schemas/Issue"}}}}}
  /repos/{owner}/{repo}/transfer:
    parameters: *place
    post:
      operationId: transferRepo
      tags: [repos]
      requestBody: {content: {application/json: {schema: {type: object, required: [new_owner], properties: {new_owner: {type: string}, note: {type: string}}}}}}
      responses: {"204": {description: done}}
  /watches:
    post:
      operationId: createWatch
      tags: [watches]
      requestBody:
        required: true
        content:
          application/json:
            schema: {type: object, required: [owner, repo], properties: {owner: {type: string}, repo: {type: string}, days: {type: integer, maximum: 30}}}
            example: {owner: other, repo: thing, days: 3}
      responses: {"204": {description: done}}
components:
  schemas:
    User:
      type: object
      properties: {name: {type: string}, email: {type: string}}
    Money:
      type: object
      properties: {amount: {type: integer}, currency: {type: string, enum: [eur, usd]}}
    Issue:
      type: object
      required: [title]
      properties:
        title: {type: string}
        kind: {type: [string, "null"]}
        author: {$ref: "#/components/schemas/User"}
        bounty: {$ref: "#/components/schemas/Money"}
        tips: {type: array, items: {$ref: "#/components/schemas/Money"}}
        labels: {type: array, items: {type: string}}
        size: {oneOf: [{type: integer}, {type: string}]}
        metadata: {type: object, additionalProperties: {type: string}}
