openapi: 3.0.3
info: {title: Tracker, version: "1"}
servers: [{url: "https://tracker.test/v1"}]
security: [{token: []}]
paths:
  /teams/{team}/tickets:
    parameters: [{name: team, in: path, required: true, schema: {type: string}}]
    get:
      operationId: listTickets
      tags: [tickets]
      parameters:
        - {name: state, in: query, schema: {type: string, enum: [open, closed]}}
        - {name: q, in: query, schema: {type: string, maxLength: 8}}
        - {name: mine, in: query, schema: {type: boolean}}
        - {name: page, in: query, schema: {type: integer, minimum: 1}}
      responses:
        "200":
          description: The tickets
          headers: {Link: {schema: {type: string}}}
          content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Ticket"}}}}
    post:
      operationId: createTicket
      tags: [tickets]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Ticket"}}}}
      responses:
        "201": {description: The ticket, content: {application/json: {schema: {$ref: "#/components/schemas/Ticket"}}}}
  /teams/{team}/tickets/{page}:
    parameters:
      - {name: team, in: path, required: true, schema: {type: string}}
      - {name: page, in: path, required: true, schema: {type: integer}}
    delete:
      operationId: deleteTicket
      tags: [tickets]
      responses: {"204": {description: Gone}}
components:
  securitySchemes:
    token: {type: http, scheme: bearer}
  schemas:
    State: {type: string, enum: [open, closed]}
    Ticket:
      type: object
      properties:
        state: {$ref: "#/components/schemas/State"}
        page: {type: integer, format: int64}
        q: {$ref: "#/components/schemas/Ticket"}
