openapi: 3.0.3
info: {title: Ledger, version: "1", description: Results that are edited and sent back; answers that surprise.}
servers: [{url: "https://ledger.test"}]
paths:
  /entries:
    get:
      operationId: listEntries
      tags: [entries]
      parameters: [{name: cursor, in: query, schema: {type: string}}]
      responses:
        "200":
          description: A page
          content:
            application/json:
              schema:
                type: object
                properties:
                  entries: {type: array, items: {$ref: "#/components/schemas/Entry"}}
                  next_cursor: {type: string}
    post:
      operationId: importEntries
      tags: [entries]
      requestBody:
        required: true
        content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Entry"}}}}
      responses: {"200": {description: Imported}}
  /entries/{id}:
    parameters: [{name: id, in: path, required: true, schema: {type: integer}}]
    get:
      operationId: getEntry
      tags: [entries]
      responses:
        "200": {description: The entry, content: {application/json: {schema: {$ref: "#/components/schemas/Entry"}}}}
    put:
      operationId: replaceEntry
      tags: [entries]
      parameters: [{name: If-Match, in: header, schema: {type: string}}]
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/Entry"}}}
      responses: {"204": {description: Stored}}
    patch:
      operationId: amendEntry
      tags: [entries]
      requestBody:
        required: true
        content:
          application/merge-patch+json:
            schema:
              type: object
              properties:
                memo: {type: string}
                party: {$ref: "#/components/schemas/Party"}
                labels: {type: object, additionalProperties: {type: string}}
      responses: {"204": {description: Stored}}
  /books/count:
    get:
      operationId: countBooks
      tags: [books]
      responses: {"200": {description: How many, content: {text/plain: {schema: {type: integer, format: int64}}}}}
  /books/title:
    get:
      operationId: getTitle
      tags: [books]
      responses: {"200": {description: The title, content: {application/json: {schema: {type: string}}}}}
  /books/report:
    get:
      operationId: getReport
      tags: [books]
      responses:
        "200":
          description: The report
          content:
            application/json: {schema: {$ref: "#/components/schemas/Party"}}
            text/csv: {schema: {type: string}}
            application/pdf: {schema: {type: string, format: binary}}
  /requests:
    get:
      operationId: listRequests
      tags: [request]
      responses: {"200": {description: Their names, content: {application/json: {schema: {type: array, items: {type: string}}}}}}
  /parties/{id}:
    parameters: [{name: id, in: path, required: true, schema: {type: integer}}]
    get:
      operationId: getParty
      tags: [parties]
      responses:
        "200":
          description: The party
          content:
            application/json:
              schema: {type: object, properties: {id: {type: integer}, name: {type: string}, since: {type: string},
                role: {type: string, enum: [buyer, seller]},
                seat: {type: object, properties: {city: {type: string}}},
                pays: {anyOf: [{$ref: "#/components/schemas/Cash"}, {$ref: "#/components/schemas/Wire"}]}}}
    patch:
      operationId: updateParty
      tags: [parties]
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                name: {type: string}
                role: {type: string, enum: [buyer, seller]}
                seat: {type: object, properties: {city: {type: string, minLength: 1}}}
                pays: {anyOf: [{$ref: "#/components/schemas/Wire"}, {$ref: "#/components/schemas/Cash"}]}
      responses: {"204": {description: Stored}}
components:
  schemas:
    Party: {type: object, properties: {name: {type: string}, city: {type: string}}}
    Cash: {type: object, properties: {kind: {type: string, enum: [cash], default: cash}, fee: {type: number, format: decimal}}}
    Wire: {type: object, properties: {kind: {type: string, enum: [wire], default: wire}, fee: {type: number, format: decimal}}}
    Entry:
      type: object
      required: [id, amount]
      properties:
        id: {type: integer, format: int64, readOnly: true}
        amount: {type: number, format: decimal}
        rate: {type: number}
        splits: {type: array, items: {type: number, format: decimal}}
        state: {type: string, enum: [draft, posted]}
        bookedAt: {type: string, format: date-time}
        memo: {type: string}
        party: {$ref: "#/components/schemas/Party"}
        labels: {type: object, additionalProperties: {type: string}}
        means: {anyOf: [{$ref: "#/components/schemas/Cash"}, {$ref: "#/components/schemas/Wire"}]}
