openapi: 3.1.0
info: {title: vault, version: "1"}
servers: [{url: "https://vault.test"}]
security: [{bearer: []}]
paths:
  /me:
    get: {x-tangram-resource: Users, x-tangram-action: Me, responses: &any {"200": {description: Done., content: {application/json: {schema: {}}}}}}
  /users:
    get: {x-tangram-resource: Users, x-tangram-action: List, summary: List the users, responses: *any}
  /teams/{team}/notes:
    parameters: [&team {name: team, in: path, required: true, schema: {type: string}}]
    get:
      x-tangram-resource: Notes
      x-tangram-action: List
      parameters: [{name: filter, in: query, schema: {type: object}}]
      responses: {"200": {description: A page., content: {application/json: {schema: {type: array, items: {type: integer}}}}}}
    post:
      x-tangram-resource: Notes
      x-tangram-action: Create
      requestBody: {content: {application/json: {schema: {type: object, properties: {title: {type: string}}}}}}
      responses: *any
  /teams/{team}/files/{path}:
    get:
      x-tangram-resource: Files
      x-tangram-action: Get
      parameters: [*team, {name: path, in: path, required: true, schema: {type: string}}]
      responses: *any
  /refunds:
    post:
      x-tangram-resource: Refunds
      x-tangram-action: Create
      requestBody:
        required: true
        content:
          application/json:
            schema: {type: object, required: [team], properties: {team: {type: string}, amount: {type: integer}, currency: {type: string}}}
      responses: *any
components:
  securitySchemes:
    bearer: {type: http, scheme: bearer}
