package ir

import (
	"slices"
	"strings"
)

// SecretNames is the one list of names by which a field counts as a secret.
// A name is compared in its [Fold]ed form. docs/reference/secrets.md has the same list.
type SecretNames struct {
	// Secret are the endings of a secret's name, perhaps in the plural.
	Secret []string `json:"secret"`
	// Forms may follow an ending, as in "password_hash".
	Forms []string `json:"forms"`
	// Spared are the words that make "WORD_token" a position or a receipt.
	// Any other name of that form is a secret's.
	Spared []string `json:"spared"`
	// Public are the words that clear any name that holds one.
	Public []string `json:"public"`
	// Owned are secret only in an object that is itself a secret or a credential.
	Owned []string `json:"owned"`
}

var secretNames = SecretNames{
	Secret: strings.Fields(`password passwd passphrase passcode secret credential jwt kubeconfig connectionstring
		apikey accesskey secretkey privatekey signingkey encryptionkey masterkey sharedkey accountkey authkey clientkey licensekey streamkey
		accesstoken refreshtoken authtoken apitoken authorizationheader recoverycode backupcode cvc cvv cardnumber`),
	Forms: strings.Fields(`value data string text plaintext binary base64 pem hash material`),
	Spared: strings.Fields(`page paging pagination next prev previous continuation continue cursor marker scroll offset start end
		forward backward after before sync delta skip resume query search
		idempotency idempotence request change lock version sequence task upload job
		network payment card source base quote eos bos pad stop`),
	Public: strings.Fields(`public publishable`),
	Owned:  strings.Fields(`value data stringdata token key content payload plaintext hash sha1 access refresh`),
}

// Fold returns name in small ASCII letters and digits, without anything else.
func Fold(name string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case 'A' <= r && r <= 'Z':
			return r - 'A' + 'a'
		case 'a' <= r && r <= 'z', '0' <= r && r <= '9':
			return r
		}
		return -1
	}, name)
}

// IsSecret reports whether a field of this name is a secret wherever it stands.
func (n *SecretNames) IsSecret(name string) bool {
	name = strings.TrimRight(Fold(name), "0123456789")
	if !n.hasEnding(name) && !slices.ContainsFunc(n.Forms, func(form string) bool { return n.hasForm(name, form) }) {
		return false
	}
	return !slices.ContainsFunc(n.Public, func(word string) bool { return strings.Contains(name, word) })
}

func (n *SecretNames) hasForm(name, form string) bool {
	stem, found := strings.CutSuffix(name, strings.TrimRight(form, "0123456789"))
	return found && n.hasEnding(stem)
}

func (n *SecretNames) hasEnding(name string) bool {
	if endsInAny(strings.TrimSuffix(name, "s"), n.Secret) {
		return true
	}
	kind, isToken := strings.CutSuffix(name, "token")
	return isToken && kind != "" && !endsInAny(kind, n.Spared) && !strings.HasPrefix(kind, "next")
}

// IsOwned reports whether a field of this name is a secret if its object is one.
func (n *SecretNames) IsOwned(name string) bool { return slices.Contains(n.Owned, Fold(name)) }

func endsInAny(name string, endings []string) bool {
	return slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(name, ending) })
}
