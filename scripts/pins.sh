# Sourced, from the repository's root, by the scripts that install into .tools.
tools=$PWD/.tools

# pin NAME PROOF PIN... runs install_NAME with the pins, unless it last
# succeeded with the same ones and PROOF, a path under .tools, is still there.
pin() {
	local name=$1 proof=$tools/$2 stamp=$tools/pins/$1
	shift 2
	if [[ -e $proof && -f $stamp && $(<"$stamp") == "$*" ]]; then
		return
	fi
	echo "Installing $*" >&2
	mkdir -p "$tools/bin" "$tools/pins"
	rm -f "$stamp"
	"install_$name" "$@"
	if [[ ! -e $proof ]]; then
		echo "Installing $name did not produce $proof" >&2
		exit 1
	fi
	echo "$*" >"$stamp"
}

# npm_install FOLDER PACKAGE@VERSION... installs into .tools/FOLDER.
npm_install() {
	local dir=$tools/$1
	shift
	mkdir -p "$dir"
	echo '{"private": true}' >"$dir/package.json"
	npm install --prefix "$dir" --save-exact --no-package-lock --ignore-scripts \
		--no-audit --no-fund --loglevel=error "$@" >&2
}

# conda_install FOLDER PROGRAM PIN puts conda-forge's build in .tools/FOLDER.
conda_install() {
	rm -rf "${tools:?}/$1"
	micromamba create -q -y -p "$tools/$1" --override-channels -c conda-forge "$3" >&2
	ln -sf "../$1/bin/$2" "$tools/bin/$2"
}
