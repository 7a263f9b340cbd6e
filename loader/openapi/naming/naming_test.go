package naming

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/tangram-gen/tangram-gen/internal/tools/testenv"
	"github.com/tangram-gen/tangram-gen/loader/tree"
)

// operation reads "METHOD /path [id [tag]]", where an id of "-" is none.
func operation(line string) Operation {
	fields := append(strings.Fields(line), "", "")
	node := &tree.Node{Kind: tree.Object, Items: []tree.Node{
		{Key: "operationId", Kind: tree.String, Text: strings.ReplaceAll(fields[2], "␣", " ")},
		{Key: "tags", Kind: tree.Array, Items: []tree.Node{{Kind: tree.String, Text: fields[3]}}},
	}}
	return Operation{Method: fields[0], Path: fields[1], Node: node}
}

func parse(t testing.TB, data []byte) (*tree.Node, []Operation) {
	t.Helper()
	file, findings := tree.Parse("openapi", data)
	if file == nil {
		t.Fatal(findings)
	}
	var ops []Operation
	for path := range file.Root.Get("paths").Members() {
		for node := range path.Members() {
			if slices.Contains(strings.Fields("get put post delete patch head options"), node.Key) {
				ops = append(ops, Operation{strings.ToUpper(node.Key), path.Key, node})
			}
		}
	}
	return file.Root, ops
}

func read(t testing.TB, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func refs(root *tree.Node, ops []Operation) []string {
	var all []string
	for _, name := range Assign(root, ops) {
		all = append(all, name.Resource+"."+name.Action)
	}
	return all
}

// check names the operations of lines such as "GET /pets => Pets.List" together.
func check(t *testing.T, lines ...string) {
	t.Helper()
	var ops []Operation
	var want []string
	for _, line := range lines {
		op, name, _ := strings.Cut(line, " => ")
		ops, want = append(ops, operation(op)), append(want, name)
	}
	if got := refs(nil, ops); !slices.Equal(got, want) {
		t.Errorf("got %v for\n%s", got, strings.Join(lines, "\n"))
	}
}

func TestNames(t *testing.T) {
	for line := range strings.Lines(`GET / => Api.Get
		GET /api/v1/pets => Pets.List
		GET /v{version}/pets.{format} => Pets.List
		GET /pets/:id => Pets.Get
		PUT /pets/{id} => Pets.Update
		POST /pets/{id}/vaccinate => Pets.Vaccinate
		POST /pets/{id}/addresses => Pets.CreateAddress
		GET /pets/{id}/status => Pets.GetStatus
		GET /pets/findByStatus => Pets.FindByStatus
		POST /v1/jobs/{id}:cancel => Jobs.Cancel
		POST /whitelists/delete.json => Whitelists.Delete
		POST /login => Api.Login
		M-SEARCH /devices => Devices.Msearch
		GET /accounts/{id}/transactions - Transactions => Transactions.List
		GET /pets 3f2504e0-4f89-11d3-9a0c-0305e82c3301 => Pets.List
		GET /pets 9e107d9d372bb6826bd81d3542a419d6 default => Pets.List
		GET /pets/{petId} getPetById => Pets.Get
		GET /pets/{id} get-/pets/{id} => Pets.Get
		PUT /pets/{id} put-/pets/{id}_replace => Pets.Replace
		GET /pets getPet => Pets.Get
		POST /pets addPetUsingPOST_1 pet-controller => Pet.Add
		GET /cats CatsController_findAll => Cats.FindAll
		PUT /sites/{name} WebApps_CreateOrUpdate => WebApps.CreateOrUpdate
		GET /gmail/v1/users/{u}/messages/{id} gmail.users.messages.get users => UsersMessages.Get
		GET /v1/{parent}/apis hub.organizations.apis.list organizations => OrganizationsApis.List
		POST /v1/{p}/es s.as.bs.cs.ds.create as => AsBsCs.CreateDs
		GET /users app.views.list_users => Users.List
		PATCH /users/{id}/avatar users_avatar_partial_update users => Users.PartialUpdateAvatar
		GET /shopping-list shoppingList meals => Meals.ShoppingList
		POST /issues/{n}/sub addSubIssue issues => Issues.AddSubIssue
		POST /files uploadFile uploads => Uploads.UploadFile
		PUT /users/{id} createOrUpdateUser => Users.CreateOrUpdate
		POST /labels Add␣a␣label␣to␣an␣issue => Labels.AddToIssue
		GET /books 查询图书 图书 => 图书.查询图书
		POST /books добавитьКнигу Книги => Книги.ДобавитьКнигу`) {
		check(t, strings.TrimSpace(line))
	}
}

func TestClashes(t *testing.T) {
	check(t, "GET /a getUser users => Users.GetUser", "GET /b get users => Users.Get")
	check(t, "GET /orgs/{o}/events - events => Events.ListForOrg", "GET /events => Events.List")
	check(t, "GET /v1/claims claims/list => Claims.ListV1", "GET /v2/claims claims_list_2 => Claims.ListV2")
	check(t, "DELETE /pets => Pets.DeleteCollection", "DELETE /pets/{id} => Pets.Delete")
	check(t, "GET /pet => Pet.Get", "GET /pet/{petId} => Pet.GetById")
	check(t, "GET /files/{id}#raw => Files.GetRaw", "GET /files/{id} => Files.Get")
	check(t, "PUT /pets/{id} => Pets.Replace", "PATCH /pets/{id} => Pets.Update")
	check(t, "GET /#Action=ListKeys GET_ListKeys => Api.ListKeys", "POST /#Action=ListKeys POST_ListKeys => Api.ListKeysViaPost")
	check(t, "GET /#Action=AddKey GET_AddKey => Api.AddKeyViaGet", "POST /#Action=AddKey POST_AddKey => Api.AddKey")
	check(t, "GET /jobs/ => Jobs.List2", "GET /jobs => Jobs.List")
	check(t, "GET /a ping webhooks => WebHooks.Ping", "GET /b pong WebHooks => WebHooks.Pong")
}

func TestExtensions(t *testing.T) {
	root, ops := parse(t, []byte(`
x-speakeasy-name-override:
  - {operationId: "(", methodNameOverride: never}
  - {operationId: ^fetch, methodNameOverride: load}
paths:
  /a: {get: {x-tangram-resource: shop, x-tangram-action: list shop, x-speakeasy-group: other}}
  /b: {get: {x-speakeasy-group: shop.carts, x-speakeasy-name-override: show}}
  /c: {get: {x-fern-sdk-group-name: [shop, orders], x-fern-sdk-method-name: find}}
  /d: {get: {tags: [shop], operationId: fetchAll}}
  /e: {get: {x-tangram-resource: pets, operationId: feedPet}}
  /f: {get: {tags: [pets], x-ms-client-name: List}}
  /v2/pets: {get: {x-tangram-action: "--"}}`))
	want := []string{"Shop.ListShop", "ShopCarts.Show", "ShopOrders.Find", "Shop.Load", "Pets.Feed", "Pets.List", "Pets.ListV2"}
	if got := refs(root, ops); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestFastAPI(t *testing.T) {
	want := strings.Fields(`Api.ReadRoot Health.Get Items.List Items.Create Items.Read Items.Update
		Items.Patch Items.Delete Items.Archive Users.List Users.Get Users.Register`)
	if got := refs(parse(t, read(t, "testdata/fastapi.yaml"))); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestRealDocuments(t *testing.T) {
	for document, sample := range map[string]map[string]string{
		"github": {
			"POST /repos/{owner}/{repo}/issues":             "Issues.Create",
			"GET /repos/{owner}/{repo}/issues":              "Issues.ListForRepo",
			"GET /repos/{owner}/{repo}":                     "Repos.Get",
			"GET /repos/{owner}/{repo}/actions/cache/usage": "Actions.GetCacheUsage",
			"GET /search/code":                              "Search.Code",
		},
		"stripe.com.json": {
			"POST /v1/customers":                                   "Customers.Create",
			"POST /v1/customers/{customer}":                        "Customers.Update",
			"GET /v1/customers/search":                             "Customers.Search",
			"GET /v1/customers/{customer}/tax_ids/{id}":            "Customers.GetTaxId",
			"GET /v1/payment_intents":                              "PaymentIntents.List",
			"GET /v1/payment_intents/{intent}":                     "PaymentIntents.Get",
			"POST /v1/payment_intents/{intent}/capture":            "PaymentIntents.Capture",
			"POST /v1/setup_intents/{intent}/verify_microdeposits": "SetupIntents.VerifyMicrodeposits",
			"POST /v1/checkout/sessions/{session}/expire":          "CheckoutSessions.Expire",
		},
		"kubernetes.io.json": {
			"GET /api/v1/namespaces/{namespace}/pods":               "CoreV1.ListNamespacedPod",
			"POST /apis/apps/v1/namespaces/{namespace}/deployments": "AppsV1.CreateNamespacedDeployment",
			"GET /api/v1/watch/namespaces":                          "CoreV1.WatchNamespaceList",
			"PATCH /api/v1/nodes/{name}":                            "CoreV1.PatchNode",
		},
		"slack.com.json": {
			"POST /chat.postMessage":  "Chat.PostMessage",
			"GET /conversations.list": "Conversations.List",
			"GET /users.profile.get":  "UsersProfile.Get",
			"GET /auth.revoke":        "Auth.Revoke",
		},
	} {
		t.Run(document, func(t *testing.T) {
			root, ops := parse(t, read(t, testenv.Document(t, document)))
			got := map[string]string{}
			for i, ref := range refs(root, ops) {
				got[ops[i].Method+" "+ops[i].Path] = ref
			}
			for op, want := range sample {
				if got[op] != want {
					t.Errorf("%s is %q, want %s", op, got[op], want)
				}
			}
		})
	}
}

// randomOperations draws on few words, so that many names clash.
func randomOperations(random *rand.Rand, n int) []Operation {
	pick := func(list string) string {
		options := strings.Split(list, " ")
		return options[random.IntN(len(options))]
	}
	var ops []Operation
	seen := map[string]bool{}
	for len(ops) < n {
		line := pick("GET POST PUT PATCH DELETE") + " /"
		for range random.IntN(4) {
			line += pick("users/ user/ Users/ {id}/ {name}/ v1/ v2/ cancel/ pets/ ~/ a.b #x { ſ/")
		}
		if !seen[line] {
			seen[line] = true
			id := pick("- - - list getUser users.list Users_Get list_2 get a. _ ı ?.? batch getAll patch_user")
			ops = append(ops, operation(line+" "+id+" "+pick("- - users Pets usersGet api")))
		}
	}
	return ops
}

func checkWellFormed(t *testing.T, names []Name) {
	t.Helper()
	seen := map[string]bool{}
	for _, name := range names {
		joined := name.Resource + name.Action
		punctuated := strings.ContainsFunc(joined, func(c rune) bool { return !unicode.IsLetter(c) && !unicode.IsDigit(c) })
		if name.Resource == "" || name.Action == "" || punctuated || seen[strings.ToLower(joined)] {
			t.Fatalf("%v is empty, punctuated or repeated", name)
		}
		seen[strings.ToLower(joined)] = true
	}
}

func TestOrderDoesNotMatter(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 100 {
		ops := randomOperations(random, 80)
		names := Assign(nil, ops)
		checkWellFormed(t, names)
		random.Shuffle(len(ops), func(i, j int) {
			ops[i], ops[j], names[i], names[j] = ops[j], ops[i], names[j], names[i]
		})
		if got := Assign(nil, ops); !slices.Equal(got, names) {
			t.Fatalf("after shuffling got %v, want %v", got, names)
		}
	}
}

func TestAdditionRenamesOnlyWhatItClashesWith(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	alone := func(op Operation) string { return newDraft(op, nil).key() }
	for range 300 {
		ops := randomOperations(random, 30)
		added, after := alone(ops[29]), Assign(nil, ops)
		for i, before := range Assign(nil, ops[:29]) {
			clashes := alone(ops[i]) == added || strings.EqualFold(before.Resource+before.Action, added)
			if before != after[i] && !clashes {
				t.Errorf("adding %s %s renamed %v to %v", ops[29].Method, ops[29].Path, before, after[i])
			}
		}
	}
}

func FuzzAssign(f *testing.F) {
	f.Add("GET", "/a/{b}:c.json?method=d", "a.b/c_D", "tag")
	f.Add("", "{", "_1", "\xff")
	f.Fuzz(func(t *testing.T, method, path, id, tag string) {
		op := operation("GET /")
		op.Method, op.Path, op.Node.Items[0].Text, op.Node.Items[1].Items[0].Text = method, path, id, tag
		checkWellFormed(t, Assign(nil, []Operation{op, op, operation("GET /a")}))
		if name := DocumentName(tag); name[0] < 'a' || strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789-") != "" {
			t.Errorf("DocumentName(%q) = %q", tag, name)
		}
	})
}

// BenchmarkAssign shows that time is linear even when every name clashes.
func BenchmarkAssign(b *testing.B) {
	for _, n := range []int{2000, 20000} {
		ops := make([]Operation, n)
		for i := range ops {
			ops[i] = operation(fmt.Sprintf("GET /owners%d/{id}/pets listPets pets", i))
		}
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				Assign(nil, ops)
			}
		})
	}
}

func TestDocumentName(t *testing.T) {
	for title, want := range map[string]string{
		"GitHub v3 REST API":             "github",
		"GitHub's official OpenAPI spec": "github",
		"Stripe API":                     "stripe",
		"Slack Web API":                  "slack",
		"Swagger Petstore - OpenAPI 3.0": "petstore",
		"The Open Movie Database API":    "open-movie-database",
		"Café Menü 2.0":                  "cafe-menu",
		"1Password Connect":              "api-1password-connect",
		"REST API":                       "api",
		"图书馆":                            "api",
	} {
		if got := DocumentName(title); got != want {
			t.Errorf("DocumentName(%q) = %q, want %q", title, got, want)
		}
	}
}
