package main

import "testing"

func TestInstallFromTheWheel(t *testing.T) {
	p := newProject(t)
	p.sh("python3 -m venv venv && venv/bin/pip install -q --no-index " + packages(t) + "/*.whl")
	p.findsTheBook(`venv/bin/tangram-gen call openapi.yaml Books.List --backend "$URL"`)
}

func TestInstallFromTheTarball(t *testing.T) {
	p := newProject(t)
	p.sh("echo {} > package.json && npm install --offline --no-audit " + packages(t) + "/*.tgz")
	p.findsTheBook(`npx --no tangram-gen call openapi.yaml Books.List --backend "$URL"`)
	p.sh("npx --no tangram-gen validate absent.yaml || test $? = 2")
}
