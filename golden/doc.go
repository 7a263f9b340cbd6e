// Package golden tests generated clients from the outside. Each archive in
// testdata holds a small document with the findings and the files expected of
// it, which "go test ./golden -run Expected -update" rewrites; testdata/agents
// holds an MCP folder and a skill. The tests in testdata/calls
// and testdata/vendors are compiled with generated clients, and call local servers.
package golden
