openapi: 3.1.0
info: { title: tracker, version: "1" }
paths:
  /projects/{project}/issues:
    parameters: [{ $ref: "#/components/parameters/project" }]
    get:
      operationId: listIssues
      tags: [issues]
      responses:
        "200": { description: All., content: { application/json: { schema: { type: array, items: { $ref: "#/components/schemas/Issue" } } } } }
    post:
      operationId: createIssue
      tags: [issues]
      summary: Open an issue
      requestBody: { $ref: "#/components/requestBodies/Edit" }
      responses: { "200": { $ref: "#/components/responses/Issue" } }
  /projects/{project}/issues/{id}:
    parameters: [{ $ref: "#/components/parameters/project" }, { $ref: "#/components/parameters/id" }]
    get:
      operationId: getIssue
      tags: [issues]
      responses: { "200": { $ref: "#/components/responses/Issue" } }
    patch:
      operationId: updateIssue
      tags: [issues]
      summary: Edit an issue
      requestBody: { $ref: "#/components/requestBodies/Edit" }
      responses: { "200": { $ref: "#/components/responses/Issue" } }
    put:
      operationId: replaceIssue
      tags: [issues]
      requestBody: { $ref: "#/components/requestBodies/Edit" }
      responses: { "200": { $ref: "#/components/responses/Issue" } }
    delete:
      operationId: deleteIssue
      tags: [issues]
      responses: { "204": { description: Gone. } }
  /projects/{project}/issues/{id}/close:
    parameters: [{ $ref: "#/components/parameters/project" }, { $ref: "#/components/parameters/id" }]
    post:
      operationId: closeIssue
      tags: [issues]
      requestBody:
        content: { multipart/form-data: { schema: { type: object, properties: { proof: { type: string, format: binary } } } } }
      responses: { "204": { description: Closed. } }
components:
  parameters:
    project: { name: project, in: path, required: true, schema: { type: string } }
    id: { name: id, in: path, required: true, schema: { type: integer } }
  responses:
    Issue: { description: The issue., content: { application/json: { schema: { $ref: "#/components/schemas/Issue" } } } }
  requestBodies:
    Edit:
      required: true
      content:
        application/json:
          schema:
            type: object
            properties:
              title: { type: string }
              state: { enum: [open, closed] }
              parent: { type: integer }
              email: { type: string }
              password: { type: string, format: password }
              labels: { type: array, items: { type: integer } }
              extra: { type: object }
              notify: { type: boolean }
  schemas:
    Issue:
      type: object
      properties:
        id: { type: integer }
        title: { type: string }
        state: { enum: [open, closed] }
        parent: { type: integer }
        email: { type: string }
        password: { type: string, format: password }
        labels: { type: array, items: { type: object, properties: { name: { type: string } } } }
        extra: { type: object }
