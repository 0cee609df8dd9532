package policy

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/hivegate/hivegate/overlay"
)

// Limits on a policy.
const (
	maxSteps    = 20
	maxStepKeys = 50
	maxWait     = time.Hour
)

type policyFile struct {
	Name               *yaml.Node   `json:"name"`
	Description        string       `json:"description"`
	Mode               *yaml.Node   `json:"mode"`
	When               *yaml.Node   `json:"when"`
	Retry              []*yaml.Node `json:"retry"`
	Advice             string       `json:"advice"`
	Stop               *yaml.Node   `json:"stop"`
	RerunWriteConflict bool         `json:"rerun_write_conflict"`
}

type stepFile struct {
	When    *yaml.Node `json:"when"`
	Wait    *yaml.Node `json:"wait"`
	Overlay *yaml.Node `json:"overlay"`
	Resize  *yaml.Node `json:"resize"`
}

type resizeFile struct {
	ContainerMB *yaml.Node `json:"container_mb"`
	HeapMB      *yaml.Node `json:"heap_mb"`
}

type computedFile struct {
	Expr *yaml.Node `json:"expr"`
}

// loader turns one document into a policy of set.
type loader struct {
	*document
	set *Set
}

// validName keeps names fit for log lines and metric labels.
var validName = regexp.MustCompile(`^[\pL\pN][\pL\pN._-]{0,63}$`)

func (l loader) policy() *Policy {
	var file policyFile
	l.decode(l.root, "a policy", &file)
	p := &Policy{
		Description: strings.TrimSpace(file.Description), Mode: Live, File: l.name, Revision: revisionOf(l.text),
		advice: file.Advice, rerunWriteConflict: file.RerunWriteConflict,
	}
	// A field that is misspelt or malformed has been reported, and need not be called missing as well.
	if len(l.problems) == 0 {
		l.checkShape(file)
	}

	if l.optional(file.Name, "name", &p.Name) {
		if !validName.MatchString(p.Name) {
			l.complain(file.Name.Line, "name must be up to 64 letters, digits, dots, dashes and underscores, not %q", p.Name)
		} else if other := l.set.Policy(p.Name); other != nil {
			l.complain(file.Name.Line, "the name %q is already used by %s", p.Name, other.File)
		}
	}
	if l.optional(file.Mode, "mode", &p.Mode) {
		p.Mode = Mode(strings.ToLower(string(p.Mode)))
		if modes := []Mode{Live, Shadow, Off}; !slices.Contains(modes, p.Mode) {
			l.complain(file.Mode.Line, "%s", unknownName("mode", string(p.Mode), asStrings(modes)))
		}
	}
	l.optional(file.Stop, "stop", &p.advice)
	p.advice = strings.Join(strings.Fields(p.advice), " ") // It becomes one line of the client's log.
	p.when = l.condition(file.When)

	if len(file.Retry) > maxSteps {
		l.complain(l.root.Line, "more than %d steps", maxSteps)
		return p
	}
	for _, node := range file.Retry {
		if node != nil {
			p.steps = append(p.steps, l.step(node))
		}
	}
	return p
}

func (l loader) checkShape(file policyFile) {
	if file.Name == nil {
		l.complain(l.root.Line, "name is missing")
	}
	if file.When == nil {
		l.complain(l.root.Line, "when is missing; write \"when: true\" to match every failure")
	}
	switch {
	case file.Stop == nil && len(file.Retry) == 0:
		l.complain(l.root.Line, "a policy needs either retry, with at least one step, or stop")
	case file.Stop != nil && (file.Retry != nil || file.Advice != "" || file.RerunWriteConflict):
		l.complain(file.Stop.Line, "a policy that stops cannot have retry, advice or rerun_write_conflict")
	}
}

func (l loader) step(node *yaml.Node) step {
	var file stepFile
	l.decode(node, "a step", &file)
	s := step{when: l.condition(file.When)}
	if l.optional(file.Wait, "wait", &s.wait) && (s.wait < 0 || s.wait > maxWait) {
		l.complain(file.Wait.Line, "wait must be between 0s and %v", maxWait)
	}
	if file.Overlay != nil {
		s.overlay = l.overlay(file.Overlay)
	}
	if file.Resize != nil {
		s.containerMB, s.heapMB = l.resize(file.Resize)
		if slices.ContainsFunc(s.overlay, setting.sizesContainer) {
			l.complain(file.Resize.Line, "a step cannot both resize and set a container size in its overlay")
		}
	}
	return s
}

func (l loader) overlay(node *yaml.Node) []setting {
	entries := l.entries(node, "overlay")
	if len(entries) > maxStepKeys {
		l.complain(node.Line, "more than %d keys in one step", maxStepKeys)
		return nil
	}
	var settings []setting
	for _, entry := range entries {
		key := overlay.Bare(entry.key.Value)
		if slices.ContainsFunc(settings, func(s setting) bool { return s.key == key }) {
			l.complain(entry.key.Line, "%q is set twice in this step", key)
		}
		if err := l.set.guard.CheckKey(key); err != nil {
			l.complain(entry.key.Line, "%v", err)
			continue
		}
		l.set.named[key] = true
		if s := l.setting(key, key, entry.value); s != nil {
			settings = append(settings, *s)
		}
	}
	return settings
}

func (l loader) resize(node *yaml.Node) (containerMB, heapMB *setting) {
	var file resizeFile
	if l.optional(node, "resize", &file) && file == (resizeFile{}) {
		l.complain(node.Line, "resize needs container_mb, heap_mb or both")
	}
	// Both figures are checked as a container size is.
	return l.setting(string(overlay.TezTask), "container_mb", file.ContainerMB), l.setting(string(overlay.TezTask), "heap_mb", file.HeapMB)
}

// setting reads a value for key, which is either written out or {expr: ...}. It returns nil if there is no sound one.
func (l loader) setting(key, what string, field *yaml.Node) *setting {
	var node *yaml.Node
	if !l.optional(field, what, &node) {
		return nil
	}
	s := &setting{key: key, what: what, line: node.Line}
	if node.Kind == yaml.MappingNode {
		var file computedFile
		if l.optional(node, what, &file) && file.Expr == nil {
			l.complain(node.Line, "%s must be a value or {expr: ...}", what)
		}
		if s.computed = l.formula(file.Expr, *s); s.computed == nil {
			return nil
		}
		l.noteIfSecret(key, file.Expr)
		return s
	}
	if !l.optional(node, what, &s.literal) {
		return nil
	}
	l.noteIfSecret(key, node)
	var err error
	if s.literal, err = s.check(l.set.guard, s.literal); err != nil {
		l.complain(node.Line, "%v", err)
		return nil
	}
	return s
}
