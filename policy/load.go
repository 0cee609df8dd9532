package policy

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/hivegate/hivegate/classifier"
	"github.com/hivegate/hivegate/overlay"
)

// Load reads and checks the policy files at the top of fsys. If files have mistakes, the error is a Problems.
func Load(fsys fs.FS, options Options) (*Set, error) {
	if options.MaxContainerMB < 0 {
		return nil, errors.New("the largest container size must not be negative")
	}
	options.MaxContainerMB = cmp.Or(options.MaxContainerMB, DefaultMaxContainerMB)
	names, _, err := listFiles(fsys)
	if err != nil {
		return nil, err
	}
	if len(names) == 0 {
		// More likely a wrong path, or a folder caught in mid-deployment, than a wish for no policies.
		return nil, folderProblem("the policy folder has no .yaml or .yml policy files")
	}

	set := &Set{
		guard:   overlay.Guard{Allow: slices.Sorted(slices.Values(options.AllowKeys))},
		classes: slices.Compact(slices.Sorted(slices.Values(slices.Concat(classifier.Classes(), options.Classes)))),
		capMB:   options.MaxContainerMB,
		named:   map[string]bool{},
	}
	var problems Problems
	content := []string{fmt.Sprint(set.guard.Allow, set.capMB)}
	for _, name := range names {
		l := loader{readDocument(fsys, name, maxPolicyBytes), set}
		if l.root != nil {
			p := l.policy()
			p.Source = l.withoutSecrets()
			set.policies = append(set.policies, p)
			content = append(content, p.Revision)
		}
		problems = append(problems, l.problems...)
	}
	if len(problems) > 0 {
		return nil, problems.sorted()
	}
	set.revision = revisionOf(strings.Join(content, " "))
	return set, nil
}

func revisionOf(content string) string {
	sum := sha256.Sum256([]byte(content))
	return hex.EncodeToString(sum[:6])
}
