package main

import (
	"path/filepath"
	"testing"

	"github.com/tangram-gen/tangram-gen/internal/tools/testenv"
)

func TestInstallFromTheWheelWithThePythonRuntime(t *testing.T) {
	testenv.NeedAll(t)
	p := newProject(t)
	// The tools' environment builds the runtime's wheel and lends its dependencies, so nothing is downloaded.
	p.env = append(p.env, "TOOLS="+filepath.Dir(testenv.Tool(t, "pytest")), "DIST="+packages(t), "RUNTIME="+filepath.Join(testenv.Root(t), "runtime"))
	p.sh(`python3 -m venv --without-pip venv
		"$TOOLS/python" -m pip wheel -q --no-deps --no-build-isolation -w "$DIST" "$RUNTIME/python"
		"$TOOLS/python" -m pip --python venv/bin/python install -q --no-index --no-deps "$DIST"/*.whl
		site='import sysconfig; print(sysconfig.get_path("purelib"))'
		"$TOOLS/python" -c "$site" > "$(venv/bin/python -c "$site")/tools.pth"`)
	p.sh(`grep -q MIT venv/lib/*/site-packages/tangram_gen-*/LICENSE`)
	p.runsAScript("venv/bin/tangram-gen")
	const call = `import os, library; print(library.Client(base_url=os.environ["URL"], token=os.environ["TANGRAM_LIBRARY_TOKEN"]).books.list())`
	p.findsTheBook(`venv/bin/tangram-gen generate openapi.yaml --python copied && PYTHONPATH=copied venv/bin/python -c '` + call + `'`)
	p.findsTheBook(`venv/bin/tangram-gen generate openapi.yaml --python linked --runtime import &&
		PYTHONPATH=linked venv/bin/python -c '` + call + `; import sys; sys.modules["tangram_runtime"]'`)
}

func TestInstallFromTheTarballWithTheTypeScriptRuntime(t *testing.T) {
	testenv.NeedAll(t)
	p := newProject(t)
	p.env = append(p.env, "TOOLS="+filepath.Dir(testenv.Tool(t, "tsc")), "DIST="+packages(t), "RUNTIME="+filepath.Join(testenv.Root(t), "runtime"))
	p.sh(`cp -R "$RUNTIME/typescript" source && (cd source && PATH="$TOOLS:$PATH" npm pack --pack-destination "$DIST")
		echo {} > package.json && npm install --offline --no-audit "$DIST"/*.tgz`)
	p.sh(`grep -q MIT node_modules/tangram-gen/LICENSE`)
	p.runsAScript("npx --no tangram-gen")
	const call = `import { createClient } from "./client/dist/index.js";
		console.log(await createClient({ baseUrl: process.env.URL, token: process.env.TANGRAM_LIBRARY_TOKEN }).books.list({}))`
	for _, mode := range []string{"copy", "import"} {
		p.findsTheBook(`rm -rf client && npx --no tangram-gen generate openapi.yaml --typescript client --runtime ` + mode + ` &&
			"$TOOLS/tsc" -p client && node --input-type=module -e '` + call + `'`)
	}
	p.sh(`grep -q tangram-runtime client/dist/*.js; npx --no tangram-gen validate absent.yaml || test $? = 2`)
}
