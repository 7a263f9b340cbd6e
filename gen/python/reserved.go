package python

import (
	"slices"
	"strings"
)

func isKeyword(name string) bool {
	switch name {
	case "False", "None", "True", "and", "as", "assert", "async", "await", "break", "class", "continue", "def", "del",
		"elif", "else", "except", "finally", "for", "from", "global", "if", "import", "in", "is", "lambda",
		"nonlocal", "not", "or", "pass", "raise", "return", "try", "while", "with", "yield":
		return true
	}
	return false
}

// isModelAttribute reports whether a field of this name would hide something of Pydantic's or of ours.
func isModelAttribute(name string) bool {
	switch name {
	case "construct", "copy", "dict", "from_orm", "json", "mro", "parse_file", "parse_obj", "parse_raw", "register",
		"schema", "schema_json", "update_forward_refs", "validate",
		"model_computed_fields", "model_config", "model_construct", "model_copy", "model_dump", "model_dump_json",
		"model_extra", "model_fields", "model_fields_set", "model_json_schema", "model_parametrized_name",
		"model_post_init", "model_read", "model_rebuild", "model_validate", "model_validate_json", "model_validate_strings":
		return true
	}
	return false
}

func isClientAttribute(name string) bool {
	switch name {
	case "call", "call_result", "close", "decide", "describe", "limits", "with_options",
		"collect_items", "download_to", "dry_run", "iter_items", "list_actions", "schemas_of":
		return true
	}
	return false
}

func isTakenModule(name string) bool { return slices.Contains(strings.Fields(takenModules), name) }

// takenModules are the standard library's and the runtime's dependencies, which
// a package of the same name would hide or be hidden by.
const takenModules = `
	abc aifc annotated_types annotationlib antigravity anyio argparse array ast asynchat asyncio asyncore atexit
	audioop base64 bdb binascii binhex bisect builtins bz2 calendar cgi cgitb chunk cmath cmd code codecs codeop
	collections colorsys compileall compression concurrent configparser contextlib contextvars copy copyreg cprofile
	crypt csv ctypes curses dataclasses datetime dbm decimal difflib dis distutils doctest email encodings ensurepip
	enum errno faulthandler fcntl filecmp fileinput fnmatch fractions ftplib functools gc genericpath getopt getpass
	gettext glob graphlib grp gzip h11 hashlib heapq hmac html http httpcore2 httpx2 idlelib idna imaplib imghdr imp
	importlib inspect io ipaddress itertools json keyword lib2to3 linecache locale logging lzma mailbox mailcap marshal
	math mimetypes mmap modulefinder msilib msvcrt multiprocessing netrc nis nntplib nt ntpath nturl2path numbers
	opcode operator optparse os ossaudiodev pathlib pdb pickle pickletools pipes pkgutil platform plistlib poplib posix
	posixpath pprint profile profiling pstats pty pwd py_compile pyclbr pydantic pydantic_core pydoc pydoc_data pyexpat
	queue quopri random re readline reprlib resource rlcompleter runpy sched secrets select selectors shelve shlex
	shutil signal site smtpd smtplib sndhdr socket socketserver spwd sqlite3 sre_compile sre_constants sre_parse ssl
	stat statistics string stringprep struct subprocess sunau symtable sys sysconfig syslog tabnanny tangram_runtime
	tarfile telnetlib tempfile termios test tests textwrap this threading time timeit tkinter token tokenize tomllib
	trace traceback tracemalloc truststore tty turtle turtledemo types typing typing_extensions typing_inspection
	unicodedata unittest urllib uu uuid venv warnings wave weakref webbrowser winreg winsound wsgiref xdrlib xml xmlrpc
	zipapp zipfile zipimport zlib zoneinfo`
