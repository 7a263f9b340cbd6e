package: api
output: api/api.go
generate: {models: true, client: true}
# Gitea's document has a schema and a response of one name.
output-options: {resolve-type-name-collisions: true}
