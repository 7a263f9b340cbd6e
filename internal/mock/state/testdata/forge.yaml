openapi: 3.1.0
info: {title: Forge, version: "1"}
servers: [{url: "https://forge.example/v1"}]
paths:
  /user:
    get: {operationId: getUser, responses: {"200": {description: ok, content: {application/json: {schema: {$ref: "#/components/schemas/User"}, example: {id: 7, login: ada}}}}}}
    patch: {operationId: updateUser, requestBody: {content: {application/json: {schema: {properties: {bio: {type: string}}}}}}, responses: {"200": {description: ok, content: {application/json: {schema: {$ref: "#/components/schemas/User"}}}}}}
  /user/repos:
    get: {operationId: listOwnRepos, responses: &repos {"200": {description: ok, content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Repo"}}}}}}}
    post:
      operationId: createOwnRepo
      requestBody: &newRepo {content: {application/json: {schema: {$ref: "#/components/schemas/NewRepo"}}}}
      responses: &madeRepo {"201": &repo {description: ok, content: {application/json: {schema: {$ref: "#/components/schemas/Repo"}}}}, "422": {description: taken}}
  /orgs/{org}/repos:
    parameters: [{name: org, in: path, required: true, schema: {type: string}}]
    get: {operationId: listOrgRepos, responses: *repos}
    post: {operationId: createOrgRepo, requestBody: *newRepo, responses: *madeRepo}
  /repos/{owner}/{repo}:
    parameters: [&owner {name: owner, in: path, required: true, schema: {type: string}}, &name {name: repo, in: path, required: true, description: Its name, schema: {type: string}}]
    get: {operationId: getRepo, responses: {"200": *repo}}
    patch: {operationId: updateRepo, requestBody: *newRepo, responses: {"200": *repo}}
    put: {operationId: replaceRepo, requestBody: *newRepo, responses: {"200": *repo, "404": {description: unknown}}}
    delete: {operationId: deleteRepo, responses: &none {"204": {description: ok}}}
  /repos/{owner}/{repo}/issues:
    parameters: [*owner, *name]
    get:
      operationId: listIssues
      parameters:
        - {name: state, in: query, schema: {type: string, enum: [closed, open, all], default: open}}
        - {name: labels, in: query, schema: {type: string}}
        - {name: assignee, in: query, schema: {type: string}}
        - {name: sort, in: query, schema: {type: string}}
      responses: {"200": {description: ok, content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Issue"}}}}}}
    post:
      operationId: createIssue
      requestBody: &newIssue {content: {application/json: {schema: {$ref: "#/components/schemas/NewIssue"}}}}
      responses: {"201": &issue {description: ok, content: {application/json: {schema: {$ref: "#/components/schemas/Issue"}}}}}
  /repos/{owner}/{repo}/issues/{number}:
    parameters: [*owner, *name, &number {name: number, in: path, required: true, schema: {type: integer}}]
    get: {operationId: getIssue, responses: {"200": *issue}}
    patch: {operationId: updateIssue, requestBody: *newIssue, responses: {"200": *issue}}
    delete: {operationId: deleteIssue, responses: *none}
  /repos/{owner}/{repo}/issues/{number}/comments:
    parameters: [*owner, *name, *number]
    get: {operationId: listComments, responses: {"200": {description: ok, content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Comment"}}}}}}}
    post:
      operationId: createComment
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/Comment"}}}}
      responses: {"201": &comment {description: ok, content: {application/json: {schema: {$ref: "#/components/schemas/Comment"}}}}}
  /repos/{owner}/{repo}/issues/comments/{id}:
    parameters: [*owner, *name, &id {name: id, in: path, required: true, schema: {type: integer}}]
    get: {operationId: getComment, responses: {"200": *comment}}
  /settings/{name}:
    parameters: [&key {name: name, in: path, required: true, schema: {type: string}}]
    get: {operationId: getSetting, responses: {"200": &setting {description: ok, content: {application/json: {schema: {type: object, properties: {data: {$ref: "#/components/schemas/Setting"}}}}}}}}
    put: {operationId: setSetting, requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/Setting"}}}}, responses: {"200": *setting, "201": *setting}}
    patch: {operationId: patchSetting, requestBody: {content: {application/json-patch+json: {schema: {type: array, items: {type: object}}}}}, responses: {"200": *setting}}
  /regions/{name}:
    parameters: [*key]
    get: {operationId: getRegion, responses: {"200": {description: ok, content: {application/json: {schema: {properties: {name: {type: string}}}, example: {name: north}}}}}}
    delete: {operationId: deleteRegion, responses: *none}
  /files:
    post:
      operationId: uploadFile
      requestBody: {content: {multipart/form-data: {schema: {type: object, properties: {file: {type: string, format: binary}}}}}}
      responses: {"201": &file {description: ok, content: {application/json: {schema: {properties: {id: {type: integer}, filename: {type: string}, size: {type: integer}}}}}}}
  /files/{id}:
    parameters: [*id]
    get: {operationId: getFile, responses: {"200": *file}}
  /files/{id}/content:
    parameters: [*id]
    get: {operationId: downloadFile, responses: &bytes {"200": {description: ok, content: {application/octet-stream: {schema: {type: string, format: binary}}}}}}
  /blobs/{name}:
    parameters: [*key]
    get: {operationId: getBlob, responses: *bytes}
    put: {operationId: putBlob, requestBody: &raw {content: {application/octet-stream: {schema: {type: string, format: binary}}}}, responses: *none}
    delete: {operationId: deleteBlob, responses: *none}
  /repos/{owner}/{repo}/logo:
    parameters: [*owner, *name]
    get: {operationId: getLogo, responses: *bytes}
    put: {operationId: putLogo, requestBody: *raw, responses: *none}
components:
  schemas:
    User: {type: object, required: [id, login], properties: {id: {type: integer}, login: {type: string}, bio: {type: string}}}
    NewRepo: {type: object, properties: {name: {type: string}, description: {type: string}, options: {type: object}, password: {type: string}}}
    Repo:
      type: object
      required: [id, name, full_name, owner]
      properties: {id: {type: integer}, name: {type: string}, full_name: {type: string}, owner: {$ref: "#/components/schemas/User"}, description: {type: string}, options: {type: object}}
    NewIssue:
      type: object
      properties: {title: {type: string}, state: {type: string}, assignee: {type: [string, "null"]}, labels: {type: array, items: {type: string}}}
    Issue:
      type: object
      required: [id, number, title, state, labels, assignee, created_at]
      properties:
        id: {type: integer}
        number: {type: integer}
        title: {type: string}
        state: {type: string}
        labels: {type: array, items: {type: object, required: [id, name], properties: {id: {type: integer}, name: {type: string}}}}
        assignee: {oneOf: [{$ref: "#/components/schemas/User"}, {type: "null"}]}
        created_at: {type: string, format: date-time}
    Comment: {type: object, properties: {id: {type: integer, readOnly: true}, body: {type: string}}}
    Setting: {type: object, properties: {name: {type: string}, values: {type: array, items: {type: integer}}, secret: {type: string, writeOnly: true}}}
