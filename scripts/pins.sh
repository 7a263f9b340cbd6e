# Sourced, from the repository's root, by the scripts that fill and use .tools.
tools=$PWD/.tools

# This folder holds node, npm and python3 where the machine's own will not do.
export PATH=$tools/toolchain:$PATH

has() {
	command -v "$1" >/dev/null
}

fail() {
	echo "$*" >&2
	exit 1
}

# pin NAME PROOF PIN... runs install_NAME with the pins, unless it last
# succeeded with the same ones and PROOF, a path under .tools, is still there.
pin() {
	local name=$1 proof=$tools/$2 stamp=$tools/pins/$1
	shift 2
	if [[ -e $proof && -f $stamp && $(<"$stamp") == "$*" ]]; then
		return
	fi
	echo "Installing $*" >&2
	mkdir -p "$tools/bin" "$tools/pins" "$tools/toolchain"
	rm -f "$stamp"
	"install_$name" "$@"
	[[ -e $proof ]] || fail "Installing $name did not produce $proof"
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

# pip_install FOLDER PACKAGE==VERSION... installs into the virtual environment .tools/FOLDER.
pip_install() {
	local dir=$tools/$1
	shift
	[[ -x $dir/bin/pip ]] || python3 -m venv "$dir"
	"$dir/bin/python" -m pip install --quiet --disable-pip-version-check "$@" >&2
}

# conda_install FOLDER PIN [PROGRAM] puts conda-forge's build in .tools/FOLDER, and links PROGRAM in .tools/bin.
conda_install() {
	rm -rf "${tools:?}/$1"
	micromamba create -q -y -p "$tools/$1" --override-channels -c conda-forge "$2" >&2
	[[ $# == 2 ]] || ln -sf "../$1/bin/$3" "$tools/bin/$3"
}

# debian_install PACKAGE installs one of Debian's packages. Root installs it in the
# system. Anyone else unpacks it, with what the system lacks, in .tools/debian/PACKAGE.
debian_install() {
	has apt-get || return 1
	if ((EUID == 0)); then
		apt-get -qq update >&2 && DEBIAN_FRONTEND=noninteractive apt-get -qq -y install --no-install-recommends "$1" >&2
		return
	fi
	local dir=$tools/debian/$1 package
	local apt=(apt-get -qq -y -o Debug::NoLocking=true -o "Dir::State::lists=$dir/apt/lists" -o "Dir::Cache=$dir/apt")
	rm -rf "$dir"
	mkdir -p "$dir/apt/lists/partial" "$dir/apt/archives/partial"
	"${apt[@]}" update >&2 && "${apt[@]}" install --download-only --reinstall --no-install-recommends "$1" >&2 || return
	for package in "$dir"/apt/archives/*.deb; do
		dpkg-deb --extract "$package" "$dir" || return
	done
	rm -rf "$dir/apt"
}

# debian_launcher PACKAGE PROGRAM LAUNCHER writes a script, .tools/LAUNCHER, that runs
# PROGRAM, an absolute path or pattern, from where debian_install has put the package.
debian_launcher() {
	local root=$tools/debian/$1 launcher=$tools/$3 program libraries
	((EUID != 0)) || root=
	program=$(compgen -G "$root$2" | sort -V | tail -n 1) || return
	libraries=$root/usr/lib/$(uname -m)-linux-gnu
	mkdir -p "${launcher%/*}"
	rm -f "$launcher"
	printf '#!/usr/bin/env bash\nLD_LIBRARY_PATH=%q exec %q "$@"\n' "$libraries:$libraries/pulseaudio" "$program" >"$launcher"
	chmod +x "$launcher"
	"$launcher" --version >/dev/null || ! rm "$launcher"
}
