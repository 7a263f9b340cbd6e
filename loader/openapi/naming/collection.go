package naming

import (
	"slices"

	"github.com/tangram-gen/tangram-gen/ir/words"
)

// sayAll renames the actions to which byCollection gave "Collection", if the API has something of that
// name: Buckets.DeleteCollection would seem to delete one collection, and deletes every bucket.
// It comes after all names are distinct, and takes only a free one, so it renames nothing else.
func sayAll(drafts []*draft) {
	if !slices.ContainsFunc(drafts, (*draft).hasCollections) {
		return
	}
	taken := map[string]bool{}
	for _, d := range drafts {
		taken[d.key()] = true
	}
	misleading := slices.DeleteFunc(slices.Clone(drafts), func(d *draft) bool {
		return d.collectionAt == 0 || d.collectionAt >= len(d.action) || d.action[d.collectionAt] != "collection"
	})
	slices.SortFunc(misleading, byRoute)
	for _, d := range misleading {
		verb := min(verbLen(d.action), d.collectionAt)
		for _, all := range []string{"all", "every"} {
			action := slices.Concat(d.action[:verb], []string{all}, d.action[verb:d.collectionAt], d.action[d.collectionAt+1:])
			if key := d.resourceKey + fold(action); !taken[key] {
				taken[key], d.formerly, d.action = true, words.Pascal(d.action), action
				break
			}
		}
	}
}

// hasCollections reports whether an operation's resource, or a segment of its path, is a collection by name.
func (d *draft) hasCollections() bool {
	isCollection := func(noun []string) bool { return singular(last(noun)) == "collection" }
	return isCollection(d.resource) || slices.ContainsFunc(d.route.segments, func(s segment) bool { return isCollection(s.words) })
}
