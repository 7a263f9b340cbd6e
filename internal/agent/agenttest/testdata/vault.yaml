openapi: 3.1.0
info: {title: vault, version: "1"}
servers: [{url: "https://vault.test"}]
security: [{bearer: []}]
paths:
  /hosts:
    get:
      operationId: listHosts
      parameters:
        - {name: token, in: query, schema: {type: string}}
        - {name: filter, in: query, schema: {type: object}}
      x-tangram-pagination: {kind: cursor, items: hosts, input: token, next: scan_token, total: count}
      responses:
        "200":
          description: A page.
          links: {watch: {operationId: watchHost, parameters: {id: "$response.body#/hosts/0/name"}}}
          content:
            application/json:
              schema:
                type: object
                properties:
                  hosts: {type: array, items: {$ref: "#/components/schemas/Host"}}
                  scan_token: {type: string}
                  count: {type: integer}
  /hosts/{id}:
    parameters: [{name: id, in: path, required: true, schema: {type: string}}]
    get:
      operationId: getHost
      responses:
        "200": &host
          description: A host.
          content: {application/json: {schema: {$ref: "#/components/schemas/Host"}}}
    post:
      operationId: updateHost
      requestBody:
        content: {application/json: {schema: {$ref: "#/components/schemas/Host"}}}
      responses: {"200": *host}
  /hosts/{id}/events:
    get:
      operationId: watchHost
      x-tangram-resource: Hosts
      x-tangram-action: Watch
      parameters: [{name: id, in: path, required: true, schema: {type: string}}]
      responses:
        "200":
          description: Changes.
          content: {text/event-stream: {schema: {$ref: "#/components/schemas/Host"}}}
  /hosts/{id}/pin:
    get:
      operationId: getPin
      x-tangram-resource: Hosts
      x-tangram-action: GetPin
      parameters: [{name: id, in: path, required: true, schema: {type: string}}]
      responses:
        "200":
          description: The number.
          content: {application/json: {schema: {type: string, format: password}}}
  /secrets/{name}:
    get:
      operationId: getSecret
      parameters: [{name: name, in: path, required: true, schema: {type: string}}]
      responses:
        "200":
          description: Whatever was stored.
          content: {application/json: {schema: {type: object}}}
  /runners/registration-token:
    get:
      operationId: getRegistrationToken
      x-tangram-resource: Runners
      x-tangram-action: GetToken
      responses:
        "200":
          description: A new token.
          content: {application/json: {schema: {type: object, properties: {token: {type: string}}}}}
  /racks:
    get:
      operationId: listRacks
      parameters: [{name: after, in: query, schema: {type: string}}]
      x-tangram-pagination: {kind: lastId, input: after, next: name}
      responses:
        "200":
          description: A page.
          content: {application/json: {schema: {type: array, items: {properties: {name: {type: string}}}}}}
  /door:
    get:
      operationId: getDoor
      x-tangram-resource: Doors
      x-tangram-action: Get
      responses:
        "200":
          description: Done.
          content: {text/plain: {schema: {type: string, format: password}}}
  /doors:
    get:
      operationId: exportDoors
      x-tangram-resource: Doors
      x-tangram-action: Export
      responses:
        "200":
          description: Done.
          content: {text/csv: {schema: {type: array, items: {$ref: "#/components/schemas/Host"}}}}
  /cellar:
    get:
      x-tangram-resource: Cellar
      x-tangram-action: Peek
      parameters: [{name: where, in: query, schema: {type: object}}]
      responses: {"204": {description: Done.}}
  /cellar?acl:
    get:
      x-tangram-resource: Cellar
      x-tangram-action: Acl
      responses: {"204": {description: Done.}}
  /cellar/{bin}:
    get:
      x-tangram-resource: Cellar
      x-tangram-action: Open
      parameters: [{name: bin, in: path, required: true, schema: {type: string}}]
      responses: {"204": {description: Done.}}
  /dump:
    get:
      x-tangram-resource: Cellar
      x-tangram-action: Dump
      servers: [{url: "https://vault.test/cellar"}]
      responses: {"204": {description: Done.}}
  /broker/listKeys:
    post:
      operationId: listKeys
      x-tangram-resource: Broker
      x-tangram-action: ListKeys
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/Pair"}}}
  /broker/regenerateKey:
    post:
      operationId: regenerateKey
      x-tangram-resource: Broker
      x-tangram-action: RegenerateKey
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/Pair"}}}
  /table/keys:
    get:
      operationId: getTableKeys
      x-tangram-resource: Table
      x-tangram-action: GetKeys
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/Pair"}}}
  /table/rows:
    post:
      operationId: importRows
      x-tangram-resource: Table
      x-tangram-action: Import
      requestBody: {content: {text/csv: {schema: {type: string}}}}
      responses:
        "200":
          description: Done.
          content: {text/csv: {schema: {type: string}}}
  /caption:
    put:
      operationId: setCaption
      x-tangram-resource: Table
      x-tangram-action: SetCaption
      requestBody: {content: {text/plain: {schema: {type: string}}}}
      responses: {"204": {description: Done.}}
  /notes:
    post:
      operationId: createNote
      requestBody:
        content:
          application/x-www-form-urlencoded:
            schema: {type: object, properties: {title: {type: string}}}
      responses: {"201": {description: Made.}}
  /covers:
    post:
      operationId: createCover
      requestBody:
        content:
          multipart/form-data:
            schema: {type: object, properties: {image: {type: string, format: binary}, back: {}}}
      responses: {"201": {description: Made.}}
  /safe:
    get:
      operationId: getSafe
      x-tangram-resource: Safes
      x-tangram-action: Get
      responses:
        "200":
          description: It.
          content:
            application/atom+xml:
              schema:
                properties:
                  name: {type: string, xml: {name: Name}}
                  pin: {type: string, format: password, xml: {name: Code}}
                  lock: {properties: {digits: {type: string, x-sensitive: true, xml: {name: Digits, attribute: true}}}}
                  maker: {properties: {code: {type: string}}}
components:
  securitySchemes:
    bearer: {type: http, scheme: bearer}
  schemas:
    Host:
      type: object
      properties:
        name: {type: [string, "null"]}
        pin: {type: string, format: password, default: S3CRET}
        seed: {type: string, writeOnly: true}
        door: {type: [integer, "null"], x-sensitive: true}
        blob: {type: string, format: byte, x-ms-secret: true}
        shown_secret: {type: string, x-tangram-secret: false}
        credentials: {type: string, enum: [include, omit]}
        parent: {$ref: "#/components/schemas/Host"}
        mounted: {$ref: "#/components/schemas/Secret"}
    Pair:
      type: object
      properties:
        primaryKey: {type: string}
        secondaryKey: {type: string}
    Secret:
      type: object
      properties:
        key: {type: string}
        value: {type: string}
        data: {type: object, additionalProperties: {type: string}}
