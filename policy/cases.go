package policy

import (
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/hivegate/hivegate/classifier"
	"github.com/hivegate/hivegate/overlay"
)

// Case is a failure, and the decision that its author expects of the whole set.
type Case struct {
	File string
	Line int
	Name string

	text   string
	facts  *yaml.Node
	expect expectation
}

type testFile struct {
	Cases []*yaml.Node `json:"cases"`
}

type caseFile struct {
	Name   string       `json:"name"`
	Error  string       `json:"error"`
	Facts  *yaml.Node   `json:"facts"`
	Expect *expectation `json:"expect"`
}

// expectation has the parts of a decision to compare. Those left out may be anything.
type expectation struct {
	Class   *classifier.Class `json:"class"`
	Retry   *bool             `json:"retry"`
	Policy  *string           `json:"policy"`
	Step    *int              `json:"step"`
	Wait    *time.Duration    `json:"wait"`
	Changed *overlay.Settings `json:"changed"`
	Overlay *overlay.Settings `json:"overlay"`
	// Advice and Reason need only be part of the decision's.
	Advice *string `json:"advice"`
	Reason *string `json:"reason"`
}

// LoadCases reads the test files beside the set's policies. Any error is a Problems.
func (s *Set) LoadCases(fsys fs.FS) ([]Case, error) {
	_, names, err := listFiles(fsys)
	if err != nil {
		return nil, err
	}
	var cases []Case
	var problems Problems
	for _, name := range names {
		l := loader{readDocument(fsys, name, maxTestBytes), s}
		var file testFile
		if l.optional(l.root, "a test file", &file) && len(file.Cases) == 0 {
			l.complain(l.root.Line, "there are no cases")
		}
		for _, node := range file.Cases {
			if node != nil {
				cases = append(cases, l.testCase(node))
			}
		}
		problems = append(problems, l.problems...)
	}
	if len(problems) > 0 {
		return nil, problems.sorted()
	}
	return cases, nil
}

func (l loader) testCase(node *yaml.Node) Case {
	var file caseFile
	var facts Facts
	if !l.optional(node, "a case", &file) || file.Facts != nil && !l.optional(file.Facts, "facts", &facts) {
		return Case{}
	}
	if file.Expect == nil || *file.Expect == (expectation{}) {
		l.complain(node.Line, "the case expects nothing")
		return Case{}
	}
	if file.Name == "" {
		l.complain(node.Line, "name is missing")
	}
	if file.Error == "" && facts.Failure.Class == "" {
		l.complain(node.Line, "a case needs an error text, or facts.failure.class")
	}
	if class := facts.Failure.Class; class != "" && !slices.Contains(l.set.classes, class) {
		l.complain(file.Facts.Line, "%s", unknownName("class", string(class), asStrings(l.set.classes)))
	}
	if facts.Kind != "" && !slices.Contains(kinds, facts.Kind) {
		l.complain(file.Facts.Line, "%s", unknownName("kind", facts.Kind, kinds))
	}
	return Case{l.name, node.Line, file.Name, file.Error, file.Facts, *file.Expect}
}

// Result is the outcome of a case.
type Result struct {
	// Policy is the one that decided, if any.
	Policy string
	// Diff has a "-" line for what was expected and a "+" line for what came. It is empty if the case passed.
	Diff []string
}

// Run decides a case. Shadow policies count as live, so that their cases hold before and after they go live.
func (s *Set) Run(c Case, classify func(text string) classifier.Diagnosis) Result {
	var facts Facts
	if c.text != "" {
		facts.Failure = classify(c.text)
	}
	new(document).optional(c.facts, "facts", &facts) // Checked by LoadCases. It adds to the diagnosis, field by field.
	d := s.withShadowsLive().Decide(facts)

	var diff differences
	compare(&diff, "class", c.expect.Class, facts.Failure.Class)
	compare(&diff, "retry", c.expect.Retry, d.Retry)
	compare(&diff, "policy", c.expect.Policy, d.Policy)
	compare(&diff, "step", c.expect.Step, d.Step)
	compare(&diff, "wait", c.expect.Wait, d.BaseWait)
	diff.settings("changed", c.expect.Changed, d.Changed)
	diff.settings("overlay", c.expect.Overlay, d.Overlay)
	diff.part("advice", c.expect.Advice, d.Advice)
	diff.part("reason", c.expect.Reason, d.Reason)
	for _, problem := range d.Problems {
		diff = append(diff, "+ problem: "+problem)
	}
	if len(diff) > 0 && !d.Retry && c.expect.Reason == nil {
		diff = append(diff, fmt.Sprintf("  no retry of %s: %s", facts.Failure.Class, d.Reason))
	}
	return Result{d.Policy, diff}
}

type differences []string

func (d *differences) add(name string, want, got any) {
	*d = append(*d, fmt.Sprintf("- %s: %v", name, want), fmt.Sprintf("+ %s: %v", name, got))
}

func compare[T comparable](d *differences, name string, want *T, got T) {
	if want != nil && *want != got {
		d.add(name, *want, got)
	}
}

func (d *differences) part(name string, want *string, got string) {
	if want != nil && (!strings.Contains(got, *want) || *want == "" && got != "") {
		d.add(name, *want, got)
	}
}

func (d *differences) settings(name string, want *overlay.Settings, got overlay.Settings) {
	if want == nil {
		return
	}
	for _, key := range slices.Sorted(maps.Keys(got.Merge(*want))) {
		wanted, expected := (*want)[key]
		value, present := got[key]
		if b, isBool := overlay.ParseBool(wanted); isBool && value == fmt.Sprint(b) || expected && present && want.Has(key, value) {
			continue
		}
		if expected {
			*d = append(*d, fmt.Sprintf("- %s: %s=%s", name, key, wanted))
		}
		if present {
			*d = append(*d, fmt.Sprintf("+ %s: %s=%s", name, key, value))
		}
	}
}
