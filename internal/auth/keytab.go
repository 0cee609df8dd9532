package auth

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/oiweiwei/gokrb5.fork/v9/keytab"
	"github.com/oiweiwei/gokrb5.fork/v9/types"
)

// keytabFile follows a keytab through rotations.
type keytabFile struct {
	path string

	mu      sync.Mutex
	content []byte
	entries []keytab.Entry // AES only
}

func openKeytab(path string) (*keytabFile, error) {
	file := &keytabFile{path: path}
	if err := file.reload(); err != nil {
		return nil, fmt.Errorf("keytab %s: %w", path, err)
	}
	return file, nil
}

// keys returns the file's keys. While it is missing or unreadable, as in mid-rotation, the last good ones serve.
func (f *keytabFile) keys() []keytab.Entry {
	f.mu.Lock()
	defer f.mu.Unlock()
	_ = f.reload()
	return f.entries
}

func (f *keytabFile) reload() (err error) {
	defer malformedOnPanic("file", &err)
	content, err := os.ReadFile(f.path)
	if err != nil || (f.entries != nil && bytes.Equal(content, f.content)) {
		return err
	}
	var table keytab.Keytab
	if table.Unmarshal(content) != nil {
		return errors.New("malformed file") // The library's errors quote the file, keys included.
	}
	entries := slices.DeleteFunc(table.Entries, func(e keytab.Entry) bool { return !slices.Contains(aesTypes, e.Key.KeyType) })
	if len(entries) == 0 {
		return errors.New("no AES keys in it")
	}
	f.content, f.entries = content, entries
	return nil
}

// find returns the keytab's principal that fits a pattern. _HOST also fits the qualified form of a short host name.
func (f *keytabFile) find(pattern, hostname string) (principal, error) {
	entries := f.keys()
	want, err := parsePrincipal(cmp.Or(pattern, entries[0].Principal.String()))
	if err != nil {
		return principal{}, err
	}
	local := want.host == hostPlaceholder
	if local {
		want.host = strings.ToLower(hostname)
	}
	var held []string
	for _, entry := range entries {
		have, err := principalOf(entry.Principal.Components, entry.Principal.Realm)
		sameHost := have.host == want.host || (local && strings.HasPrefix(have.host, want.host+"."))
		if err == nil && have.name == want.name && sameHost && have.realm == cmp.Or(want.realm, have.realm) {
			return have, nil
		}
		held = append(held, entry.Principal.String())
	}
	slices.Sort(held)
	return principal{}, fmt.Errorf("keytab %s has no AES key for %s, only for %s",
		f.path, want, strings.Join(slices.Compact(held), ", "))
}

// loginKeys returns a principal's newest key of each type, in order of preference. Like kinit, the gateway does not
// compare versions with the KDC's.
func (f *keytabFile) loginKeys(p principal) (keys []types.EncryptionKey) {
	entries := f.keys()
	for _, keyType := range aesTypes {
		fitting := slices.DeleteFunc(slices.Clone(entries), func(e keytab.Entry) bool {
			return e.Key.KeyType != keyType || e.Principal.String() != p.String()
		})
		if len(fitting) > 0 {
			keys = append(keys, slices.MaxFunc(fitting, func(a, b keytab.Entry) int { return cmp.Compare(a.KVNO, b.KVNO) }).Key)
		}
	}
	return keys
}
