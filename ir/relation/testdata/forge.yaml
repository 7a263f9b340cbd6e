openapi: 3.1.0
info: {title: forge, version: "1"}
x-parts:
  - &owner {name: owner, in: path, required: true, schema: {type: string}}
  - &repo {name: repo, in: path, required: true, schema: {type: string}}
  - &id {name: id, in: path, required: true, schema: {type: string}}
  - &version {name: api-version, in: query, required: true, schema: {type: string}}
  - &fields {name: fields, in: query, schema: {type: string}}
  - &none {"204": {description: Done.}}
  - &aRepo {"200": {description: One., content: {application/json: {schema: {$ref: "#/components/schemas/Repo"}}}}}
  - &anIssue {"200": {description: One., content: {application/json: {schema: {$ref: "#/components/schemas/Issue"}}}}}
  - &aLabel {"200": {description: One., content: {application/json: {schema: {$ref: "#/components/schemas/Label"}}}}}
  - &aServer {"200": {description: One., content: {application/json: {schema: {properties: {server: {$ref: "#/components/schemas/Server"}}}}}}}
  - &aTask {description: One., content: {application/json: {schema: {properties: {data: {$ref: "#/components/schemas/Task"}}}}}}
  - &aName {content: {application/json: {schema: {type: object, properties: {name: {type: string}}}}}}
paths:
  /user/repos:
    get: {responses: {"200": {description: All., content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Repo"}}}}}}}
    post: {requestBody: *aName, responses: *aRepo}
  /repos/{owner}/{repo}:
    parameters: [*owner, *repo]
    get: {responses: *aRepo}
    patch: {requestBody: *aName, responses: *aRepo}
    delete: {responses: *none}
  /repos/{owner}/{repo}/forks:
    post: {parameters: [*owner, *repo], responses: *aRepo}
  /repos/{owner}/{repo}/labels:
    parameters: [*owner, *repo]
    get: {responses: {"200": {description: All., content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Label"}}}}}}}
    post: {requestBody: *aName, responses: *aLabel}
  /repos/{owner}/{repo}/issues:
    parameters: [*owner, *repo]
    get: {responses: {"200": {description: All., content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Issue"}}}}}}}
    post:
      requestBody: {content: {application/json: {schema: {type: object, properties: {title: {type: string}, labels: {type: array, items: {type: integer}}}}}}}
      responses: *anIssue
  /repos/{owner}/{repo}/issues/{index}:
    parameters: [*owner, *repo, {name: index, in: path, required: true, schema: {type: integer}}]
    get: {responses: *anIssue}
    delete: {responses: *none}
  /servers:
    get:
      responses:
        "200": {description: All., content: {application/json: {schema: {properties: {total: {type: integer}, servers: {type: array, items: {$ref: "#/components/schemas/Server"}}}}}}}
    post: {parameters: [*version], requestBody: *aName, responses: *aServer}
  /servers/{id}:
    parameters: [*id, *version]
    get: {parameters: [*fields], responses: *aServer}
    post: {operationId: updateServer, parameters: [*fields], requestBody: *aName, responses: *aServer}
    delete: {responses: *none}
  /servers/{id}/reboot:
    post: {parameters: [*id], responses: *aServer}
  /tasks:
    post:
      operationId: createTask
      responses:
        "201":
          <<: *aTask
          links:
            read: {operationRef: "#/paths/~1tasks~1%7Bid%7D/get", parameters: {path.id: "$response.body#/data/ticket"}}
            removeServer: {operationRef: "#/paths/~1servers~1{id}/delete", parameters: {id: "$response.body#/data/server_id"}}
            broken: {operationId: noSuchThing, parameters: {id: "$response.body#/id"}}
  /tasks/{id}:
    parameters: [*id]
    get: {responses: {"200": *aTask}}
    put:
      requestBody: {content: {application/json: {schema: {properties: {data: {$ref: "#/components/schemas/Task"}}}}}}
      responses: {"200": *aTask}
    delete: {responses: *none}
  /drafts/{id}:
    patch:
      parameters: [*id]
      responses: {"200": {<<: *aTask, links: {read: {operationRef: "#/paths/~1tasks~1{id}/get", parameters: {id: $request.path.id}}}}}
components:
  schemas:
    Repo: {properties: {id: {type: integer}, name: {type: string}, owner: {properties: {id: {type: integer}, login: {type: string}}}}}
    Issue: {properties: {id: {type: integer}, number: {type: integer}, title: {type: string}}}
    Label: {properties: {id: {type: integer}, name: {type: string}, color: {type: string}}}
    Server: {properties: {id: {type: integer}, name: {type: string}, region: {type: string}}}
    Task: {properties: {id: {type: string}, ticket: {type: string}, server_id: {type: string}}}
