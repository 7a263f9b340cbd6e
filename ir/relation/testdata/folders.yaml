openapi: 3.1.0
info: {title: folders, version: "1"}
x-parts:
  - &folder {name: folder_id, in: query, required: true, schema: {type: string}}
  - &none {"204": {description: Done.}}
  - &aFolder {"200": {description: One., content: {application/json: {schema: {$ref: "#/components/schemas/Folder"}}}}}
paths:
  /folders:
    get: {responses: {"200": {description: All., content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Folder"}}}}}}}
  /folders/{id}:
    get: {parameters: [{name: id, in: path, required: true, schema: {type: string}}], responses: *aFolder}
  /info:
    get: {parameters: [*folder], responses: *aFolder}
  /copy:
    post: {parameters: [*folder], responses: *none}
  /move:
    post: {parameters: [{name: parent_folder_id, in: query, required: true, schema: {type: string}}], responses: *none}
components:
  schemas:
    Folder: {type: object, properties: {id: {type: string}, name: {type: string}}}
