package yarn

import (
	"cmp"
	"strings"

	"github.com/hivegate/hivegate/classifier"
)

// parents returns an id with the ids that follow from it. All are empty if it is no id.
func parents(id string) classifier.Diagnosis { return classifier.Diagnosis{}.WithID(id) }

func applicationOf(id string) string { return parents(id).Application }

// belongs reports whether id is that of a container of the application. It also vouches that id is safe in a URL.
func belongs(id, application string) bool {
	ids := parents(id)
	return ids.Container != "" && ids.Application == application
}

// compareIDs orders ids of one kind and parent, whose last numbers outgrow their padding.
func compareIDs(a, b string) int { return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b)) }

func host(nodeID string) string {
	name, _, _ := strings.Cut(nodeID, ":")
	return name
}
