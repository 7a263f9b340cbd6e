# Error bodies at each kind of status, and a field for each way that Go holds one.
openapi: 3.1.0
info: {title: Desk, version: "1"}
paths:
  /tickets:
    get:
      operationId: listTickets
      tags: [tickets]
      x-tangram-pagination: {kind: link}
      responses:
        "200": {description: A page, content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Ticket"}}}}}
        "404": {$ref: "#/components/responses/Problem"}
  /tickets/changes:
    get:
      operationId: watchTickets
      tags: [tickets]
      responses:
        "200": {description: Changes, content: {application/x-ndjson: {schema: {$ref: "#/components/schemas/Ticket"}}}}
        "404": {$ref: "#/components/responses/Problem"}
  /tickets/{id}:
    get:
      operationId: getTicket
      tags: [tickets]
      parameters: [{name: id, in: path, required: true, schema: {type: integer}}]
      responses:
        "200": {description: It, content: {application/json: {schema: {$ref: "#/components/schemas/Ticket"}}}}
        "404": {$ref: "#/components/responses/Problem"}
        "409": {description: Either, content: {application/json: {schema: {$ref: "#/components/schemas/Owner"}}}}
        "410": {description: In XML, content: {application/xml: {schema: {$ref: "#/components/schemas/Problem"}}}}
        "422": {description: Faults, content: {application/json: {schema: {type: array, items: {type: string}}}}}
        4XX: {description: Text, content: {application/json: {schema: {type: string}}}}
        default: {description: Other, content: {application/json: {schema: {required: [code], properties: {code: {type: integer}}}}}}
components:
  responses:
    Problem: {description: A problem, content: {application/json: {schema: {$ref: "#/components/schemas/Problem"}}}}
  schemas:
    Problem:
      required: [title]
      properties: {title: {type: string}, detail: {type: string}}
    Ticket:
      required: [title, author]
      properties:
        title: {type: string}
        get_title: {type: boolean}
        author: {$ref: "#/components/schemas/Person"}
        parent: {$ref: "#/components/schemas/Ticket"}
        assignee: {oneOf: [{$ref: "#/components/schemas/Person"}, {type: "null"}]}
        owner: {$ref: "#/components/schemas/Owner"}
        due: {type: [string, "null"], format: date-time}
        votes: {type: integer, deprecated: true}
        labels: {type: array, items: {type: string}}
    Person:
      required: [login]
      properties: {login: {type: string}}
    Owner:
      oneOf: [{$ref: "#/components/schemas/Person"}, {type: integer}]
