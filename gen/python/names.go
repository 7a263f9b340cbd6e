package python

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
	"golang.org/x/text/unicode/rangetable"

	"github.com/tangram-gen/tangram-gen/gen/model"
	"github.com/tangram-gen/tangram-gen/ir/words"
)

// identifiers holds the names that one file declares and another uses. A type
// has one name, whether it is in models, in params or in both.
type identifiers struct {
	types     map[*model.Decl]string
	params    map[*model.Method]string
	resources map[*model.Resource]resourceNames
	actions   map[*model.Action]string
	classes   map[string]bool // the values of types and params

	attributes *model.FieldScope // of models
	keywords   *model.FieldScope // under which methods take their parameters
}

type resourceNames struct{ attribute, class, module string }

func settle(api *model.API) identifiers {
	ids := identifiers{
		types: make(map[*model.Decl]string, len(api.Decls)), params: map[*model.Method]string{},
		resources: map[*model.Resource]resourceNames{}, classes: make(map[string]bool, len(api.Decls)),
		attributes: api.FieldScope(snakeAvoiding(isModelAttribute)),
		keywords:   api.FieldScope(snakeAvoiding(func(name string) bool { return name == "self" })),
	}
	var actions []*model.Action
	var methods []*model.Method
	for _, r := range api.Resources {
		actions = append(actions, r.Actions...)
		methods = append(methods, slices.DeleteFunc(r.Methods(), func(m *model.Method) bool { return len(m.Params) == 0 })...)
	}
	classes := model.NewScope(pascal, "UnknownVariant")
	ids.settleClasses(classes, api.Decls, methods)
	for _, group := range api.WebhookGroups { // last, so that webhooks rename nothing
		ids.settleClasses(classes, group.Decls, nil)
	}
	ids.settleResources(api.Resources)
	ids.actions = model.SettleMap(model.NewScope(constant), actions, func(a *model.Action) model.Name { return a.Constant })
	return ids
}

func (ids identifiers) settleClasses(scope *model.Scope, decls []*model.Decl, methods []*model.Method) {
	decls = slices.DeleteFunc(slices.Clone(decls), isInlined)
	names := make([]model.Name, 0, len(decls)+len(methods))
	for _, d := range decls {
		names = append(names, d.Name)
	}
	for _, m := range methods {
		names = append(names, m.ParamsName)
	}
	for i, class := range scope.Settle(names) {
		ids.classes[class] = true
		if i < len(decls) {
			ids.types[decls[i]] = class
		} else {
			ids.params[methods[i-len(decls)]] = class
		}
	}
}

func (ids identifiers) settleResources(resources []*model.Resource) {
	name := func(r *model.Resource) model.Name { return r.Name }
	attributes := model.SettleEach(model.NewScope(snakeAvoiding(isClientAttribute)), resources, name)
	modules := model.SettleEach(model.NewScope(moduleName), resources, name)
	// "Async" goes before each class, so it must not be what tells two apart.
	classes := model.SettleEach(model.NewScope(func(_ string, w []string) string {
		suffix := "resource"
		if w[len(w)-1] == suffix {
			suffix = "methods"
		}
		class := pascal("", append(slices.Clip(w), suffix))
		if strings.HasPrefix(class, "Async") {
			return "X" + class
		}
		return class
	}), resources, name)
	for i, r := range resources {
		ids.resources[r] = resourceNames{attributes[i], classes[i], modules[i]}
	}
}

func pascal(_ string, w []string) string {
	name := legal(words.Pascal(w))
	if first, _ := utf8.DecodeRuneInString(name); !unicode.IsUpper(first) {
		return "X" + name
	}
	if isKeyword(name) {
		return name + "_"
	}
	return name
}

func snake(w []string) string {
	name := legal(strings.Join(w, "_"))
	if first, _ := utf8.DecodeRuneInString(name); !unicode.IsLetter(first) {
		return "x" + name
	}
	return name
}

func constant(_ string, w []string) string { return legal(strings.ToUpper(snake(w))) }

// snakeAvoiding is the casing of members. As PEP 8 advises, one that is taken gets an underscore after it.
func snakeAvoiding(taken func(string) bool) model.Casing {
	return func(_ string, w []string) string {
		name := snake(w)
		if isKeyword(name) || taken(name) {
			return name + "_"
		}
		return name
	}
}

// legal returns an identifier as Python reads it, with what 3.10 would refuse spelled out.
func legal(name string) string {
	if words.IsASCII(name) {
		return name
	}
	known := rangetable.Assigned("13.0.0")
	var kept strings.Builder
	for _, r := range norm.NFKC.String(name) {
		if r == '_' || unicode.In(r, unicode.Letter, unicode.Digit) && unicode.Is(known, r) && !unicode.Is(unicode.Pattern_Syntax, r) {
			kept.WriteRune(r)
		} else {
			kept.WriteString("u" + strconv.FormatInt(int64(r), 16))
		}
	}
	return kept.String()
}

// isPlainName reports whether a key can be written as it is in the body of a class.
func isPlainName(key string) bool {
	first, _ := utf8.DecodeRuneInString(key)
	return key != "" && !unicode.IsDigit(first) && !strings.HasPrefix(key, "__") && !isKeyword(key) && legal(key) == key &&
		!strings.ContainsFunc(key, func(r rune) bool { return r < utf8.RuneSelf && r != '_' && !isAlphanumeric(r) })
}

func isAlphanumeric(r rune) bool { return 'a' <= r|0x20 && r|0x20 <= 'z' || '0' <= r && r <= '9' }

// moduleName is short lower-case ASCII. Its underscore makes the module private,
// and keeps it from being a keyword or a Windows device.
func moduleName(_ string, w []string) string {
	const longest = 60
	stem := asciiStem(strings.Join(w, "_"))
	if len(stem) > longest { // the end stays, since that is where a clash is settled
		stem = stem[:longest-12] + stem[len(stem)-12:]
	}
	if stem == "" {
		stem = "other"
	}
	return "_" + stem
}

func asciiStem(name string) string {
	return strings.Join(strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return !isAlphanumeric(r) }), "_")
}

// packageName returns a name that a program can import.
func packageName(name string) string {
	switch pkg := asciiStem(name); {
	case pkg == "":
		return "api"
	case pkg[0] <= '9':
		return "api_" + pkg
	case isKeyword(pkg) || isTakenModule(pkg):
		return pkg + "_api"
	default:
		return pkg
	}
}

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
