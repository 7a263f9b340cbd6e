// Package servers holds only tests. They start real servers on loopback and do a
// user's jobs on each, from its own unmodified document, through all six
// surfaces: call, MCP, a skill, and the typed Go, Python and TypeScript clients.
// Plain HTTP against the same server gives the truth.
//
// A server's file starts and seeds it, and describes its jobs. Its folder in
// testdata has the same jobs as a program in each language.
// scripts/install-servers installs the servers.
package servers
