openapi: 3.0.3
info: {title: Ledger, version: "1"}
paths:
  /accounts:
    get:
      operationId: listAccounts
      tags: [accounts]
      parameters: [{name: cursor, in: query, schema: {type: string}}]
      responses:
        "200":
          description: A page
          content:
            application/json:
              schema:
                type: object
                properties:
                  items: {type: array, items: {$ref: "#/components/schemas/Account"}}
                  next_cursor: {type: string}
  /accounts/{id}:
    parameters: [{name: id, in: path, required: true, schema: {type: integer, format: int64}}]
    get:
      operationId: getAccount
      tags: [accounts]
      responses:
        "200":
          description: The account
          content: {application/json: {schema: {$ref: "#/components/schemas/Account"}}}
    put:
      operationId: updateAccount
      tags: [accounts]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                balance: {type: number, format: decimal}
                rates: {type: array, items: {type: number, format: decimal}}
                mass: {type: number}
                state: {type: string, enum: [open, closed]}
      responses:
        "204": {description: Saved}
    patch:
      operationId: patchAccount
      tags: [accounts]
      requestBody:
        required: true
        content: {application/merge-patch+json: {schema: {$ref: "#/components/schemas/Account"}}}
      responses:
        "204": {description: Saved}
  /requests:
    get:
      operationId: countRequests
      tags: [request]
      parameters:
        - name: tier
          in: query
          schema: {type: string, enum: [free, paid], x-ms-enum: {name: Tier, modelAsString: true}}
      responses:
        "200":
          description: How many there were
          content:
            application/json:
              schema: {type: object, properties: {count: {type: integer}}}
            text/csv: {schema: {type: string}}
  /changes:
    get:
      operationId: watchAccounts
      tags: [accounts]
      responses:
        "200":
          description: Changes
          content: {application/x-ndjson: {schema: {$ref: "#/components/schemas/Account"}}}
components:
  schemas:
    Count: {type: integer, format: int64}
    Account:
      type: object
      required: [id]
      properties:
        id: {$ref: "#/components/schemas/Count"}
        code: {type: string}
        balance: {type: number, format: decimal}
        rates: {type: array, items: {type: number, format: decimal}}
        state: {type: string, enum: [closed, open]}
        parent: {$ref: "#/components/schemas/Account"}
        totals: {type: object, additionalProperties: {type: array, items: {$ref: "#/components/schemas/Count"}}}
        key: {oneOf: [{$ref: "#/components/schemas/Count"}, {type: string}]}
        owners:
          type: array
          items:
            oneOf:
              - type: object
                required: [kind]
                properties: {kind: {type: string, enum: [user]}, ref: {$ref: "#/components/schemas/Count"}}
              - type: object
                required: [kind]
                properties: {kind: {type: string, enum: [team]}, ref: {type: string}}
