package policy

import (
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/hivegate/hivegate/overlay"
)

// ForAudit returns the facts as they may be stored: no row data or secrets, and of the settings only the tuning keys
// and those that the set's policies name. The set may be nil.
func (f Facts) ForAudit(set *Set) Facts {
	f.Failure = f.Failure.Redacted()
	kept := maps.Clone(f.Settings)
	maps.DeleteFunc(kept, func(key, _ string) bool {
		return !overlay.Tuning(key) && (set == nil || !set.named[key])
	})
	f.Settings = kept.Redacted()
	f.Overlay = f.Overlay.Redacted()
	return f
}

// ForAudit returns the decision as it may be stored, logged and shown. Its Overlay is no longer fit to send to Hive.
func (d Decision) ForAudit() Decision {
	d.Overlay, d.Changed = d.Overlay.Redacted(), d.Changed.Redacted()
	d.Shadow, d.Problems = slices.Clone(d.Shadow), slices.Clone(d.Problems)
	for i := range d.Shadow {
		d.Shadow[i].Changed = d.Shadow[i].Changed.Redacted()
	}
	for i, problem := range d.Problems {
		if where, _, detailed := strings.Cut(problem, problemDetail); detailed {
			d.Problems[i] = where + " could not be evaluated"
		}
	}
	return d
}

// noteIfSecret takes the value of a key, or the expression that computes it.
func (d *document) noteIfSecret(key string, value *yaml.Node) {
	if (overlay.Settings{key: value.Value}).Redacted()[key] != value.Value {
		d.secrets = append(d.secrets, value)
	}
}

// withoutSecrets returns the text as it may be stored and shown. It changes the nodes, so it must come last.
func (d *document) withoutSecrets() string {
	if len(d.secrets) == 0 {
		return d.text
	}
	for _, node := range d.secrets {
		node.Value, node.Tag, node.Style = overlay.Withheld, "!!str", 0
	}
	var text strings.Builder
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	if encoder.Encode(d.root) != nil || encoder.Close() != nil {
		return overlay.Withheld
	}
	return text.String()
}
