# The source of people.json: go test ./loader/openapi -run HiddenTable -update
openapi: 3.0.3
info: {title: People, version: "1"}
servers: [{url: "https://people.test"}]
paths:
  /people:
    get:
      operationId: listPeople
      parameters: [{name: cursor, in: query, schema: {type: string}}]
      x-tangram-pagination: {kind: cursor, items: data, input: cursor, next: next}
      responses:
        "200": &page
          description: A page.
          content:
            application/json:
              schema:
                properties:
                  data: {type: array, items: {$ref: "#/components/schemas/Person"}}
                  next: {type: string, nullable: true}
                  has_more: {type: boolean}
  /members:
    get:
      operationId: listMembers
      parameters: [{name: after, in: query, schema: {type: string}}]
      x-tangram-pagination: {kind: lastId, items: data, input: after, more: has_more}
      responses: {"200": *page}
  /people/{id}:
    parameters: [{name: id, in: path, required: true, schema: {type: string}}]
    get:
      operationId: getPerson
      responses:
        "200": &person
          description: A person.
          content: {application/json: {schema: {$ref: "#/components/schemas/Person"}}}
    put:
      operationId: putPerson
      requestBody: {content: {application/json: {schema: {type: object}}}}
      responses: {"200": *person}
  /changes:
    get:
      operationId: watchPeople
      responses:
        "200":
          description: Changes.
          content: {text/event-stream: {schema: {$ref: "#/components/schemas/Person"}}}
  /export:
    get:
      operationId: exportPeople
      responses:
        "200":
          description: All of them.
          content: {text/csv: {schema: {type: array, items: {$ref: "#/components/schemas/Person"}}}}
  /logo:
    get:
      operationId: getLogo
      responses:
        "200": {description: It, content: {image/png: {schema: {type: string, format: binary}}}}
  /card:
    get:
      operationId: getCard
      responses:
        "200":
          description: It.
          content:
            application/xml:
              schema:
                xml: {name: Card}
                properties:
                  name: {type: string}
                  email: {type: string, xml: {name: Mail}}
  /imports:
    post:
      operationId: createImport
      x-tangram-polling:
        status: {operation: getImport}
        state: state
        success: [done]
        failure: [failed]
        running: [queued]
        result: {path: person}
      responses:
        "200": &import
          description: The work.
          content:
            application/json:
              schema:
                properties:
                  id: {type: string}
                  state: {type: string}
                  person: {$ref: "#/components/schemas/Person"}
  /imports/{id}:
    get:
      operationId: getImport
      parameters: [{name: id, in: path, required: true, schema: {type: string}}]
      responses: {"200": *import}
components:
  schemas:
    Person:
      type: object
      properties:
        id: {type: string}
        name: {type: string}
        email: {type: string}
        age: {type: integer}
        billing: {$ref: "#/components/schemas/Place"}
        shipping: {$ref: "#/components/schemas/Place"}
    Place:
      type: object
      properties:
        address: {type: object, properties: {city: {type: string}}}
