# The API of the vectors for pins and rules.
openapi: 3.1.0
info: {title: teams, version: "1"}
servers: [{url: "https://teams.test/v1"}]
components:
  parameters:
    owner: {name: owner, in: path, required: true, schema: {type: string}}
    repo: {name: repo, in: path, required: true, schema: {type: string}}
  responses:
    any: {description: ok, content: {application/json: {schema: {}}}}
    list: {description: ok, content: {application/json: {schema: {type: array, items: {}}}}}
  schemas:
    Refund:
      type: object
      properties:
        amount: {}
        currency: {type: string}
        account: {type: integer}
        note: {type: string}
        tags: {type: array, items: {type: string}}
        items: {type: array, items: {}}
        billing: {}
        a.b: {}
        a: {}
paths:
  /user:
    get: {operationId: users/me, responses: {200: {$ref: "#/components/responses/any"}}}
  /orgs/{owner}:
    get:
      operationId: orgs/get
      parameters: [{$ref: "#/components/parameters/owner"}]
      responses: {200: {$ref: "#/components/responses/any"}}
  /orgs/mine:
    get: {operationId: orgs/mine, responses: {200: {$ref: "#/components/responses/any"}}}
  /zones/{zone}/orgs/{owner}:
    get:
      operationId: zones/org
      parameters: [{name: zone, in: path, required: true, schema: {type: string}}, {$ref: "#/components/parameters/owner"}]
      responses: {200: {$ref: "#/components/responses/any"}}
  /repos/{owner}/{repo}:
    parameters: [{$ref: "#/components/parameters/owner"}, {$ref: "#/components/parameters/repo"}]
    get: {operationId: repos/get, responses: {200: {$ref: "#/components/responses/any"}}}
    delete: {operationId: repos/delete, responses: {204: {description: gone}}}
    patch:
      operationId: repos/update
      requestBody: {content: {application/json: {schema: {type: object, properties: {owner: {}, note: {type: string}}}}}}
      responses: {200: {$ref: "#/components/responses/any"}}
  /repos/{owner}/{repo}/issues:
    parameters: [{$ref: "#/components/parameters/owner"}, {$ref: "#/components/parameters/repo"}]
    get:
      operationId: issues/list
      parameters:
        - {name: state, in: query, schema: {type: string}}
        - {name: draft, in: query, schema: {type: boolean}}
        - {name: labels, in: query, explode: false, schema: {type: array, items: {type: string}}}
        - {name: filter, in: query, schema: {type: object}}
        - {name: q, in: query, allowReserved: true, schema: {type: string}}
      responses: {200: {$ref: "#/components/responses/list"}}
    post:
      operationId: issues/create
      requestBody: {required: true, content: {application/json: {schema: {type: object, properties: {title: {type: string}}}}}}
      responses: {200: {$ref: "#/components/responses/any"}}
  /repos/{owner}/{repo}/files/{name}:
    parameters:
      - {$ref: "#/components/parameters/owner"}
      - {$ref: "#/components/parameters/repo"}
      - {name: name, in: path, required: true, schema: {type: string}}
    get: {operationId: files/get, responses: {200: {$ref: "#/components/responses/any"}}}
    put:
      operationId: files/put
      requestBody: {required: true, content: {text/plain: {schema: {type: string}}}}
      responses: {200: {$ref: "#/components/responses/any"}}
  /repos/{owner}/{repo}/files/archive:
    get:
      operationId: files/archive
      parameters: [{$ref: "#/components/parameters/owner"}, {$ref: "#/components/parameters/repo"}, {name: depth, in: query, schema: {type: integer}}]
      responses: {200: {$ref: "#/components/responses/any"}}
  /repos/{owner}/{repo}/transfers:
    post:
      operationId: repos/transfer
      parameters: [{$ref: "#/components/parameters/owner"}, {$ref: "#/components/parameters/repo"}]
      requestBody: {required: true, content: {application/json: {schema: {type: object, required: [owner], properties: {owner: {type: string}}}}}}
      responses: {200: {$ref: "#/components/responses/any"}}
  /repos/{owner}/{repo}/imports:
    post:
      operationId: imports/start
      parameters: [{$ref: "#/components/parameters/owner"}, {$ref: "#/components/parameters/repo"}]
      responses: {202: {description: started, headers: {Location: {schema: {type: string}}}}}
  /events:
    get:
      operationId: events/list
      parameters:
        - {name: account, in: query, schema: {type: integer}}
        - {name: live, in: query, schema: {type: boolean}}
        - {name: "filter[team]", in: query, schema: {type: string}}
        - {name: "filter[kind]", in: query, schema: {type: string}}
        - {name: team_id, in: query, schema: {type: string}}
        - {name: X-Tenant, in: header, schema: {type: string}}
        - {name: region, in: cookie, schema: {type: string}}
        - {name: page, in: query, schema: {type: integer, default: 1}}
      responses: {200: {$ref: "#/components/responses/list"}}
  /refunds:
    post:
      operationId: refunds/create
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Refund"}}}}
      responses: {200: {$ref: "#/components/responses/any"}}
  /refunds/form:
    post:
      operationId: refunds/form
      requestBody: {required: true, content: {application/x-www-form-urlencoded: {schema: {$ref: "#/components/schemas/Refund"}}}}
      responses: {200: {$ref: "#/components/responses/any"}}
  /refunds/parts:
    post:
      operationId: refunds/parts
      requestBody: {required: true, content: {multipart/form-data: {schema: {$ref: "#/components/schemas/Refund"}}}}
      responses: {200: {$ref: "#/components/responses/any"}}
  /refunds/xml:
    post:
      operationId: refunds/xml
      requestBody: {required: true, content: {application/xml: {schema: {type: object, xml: {name: refund}, properties: {account: {type: integer}, amount: {type: integer}}}}}}
      responses: {204: {description: done}}
  /refunds/batch:
    post:
      operationId: refunds/batch
      requestBody: {required: true, content: {application/json: {schema: {type: array, items: {}}}}}
      responses: {200: {$ref: "#/components/responses/any"}}
