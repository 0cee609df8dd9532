package policy

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hivegate/hivegate/overlay"
)

// Problem is a mistake in a file. Line is zero if it concerns the whole file, and File empty if the whole folder.
type Problem struct {
	File    string
	Line    int
	Message string
}

func (p Problem) String() string {
	switch {
	case p.File == "":
		return p.Message
	case p.Line == 0:
		return p.File + ": " + p.Message
	}
	return fmt.Sprintf("%s:%d: %s", p.File, p.Line, p.Message)
}

// Problems is the error for a folder with mistakes. It lists them all, one on each line.
type Problems []Problem //nolint:errname // It is also a plain list, of warnings.

func (ps Problems) Error() string {
	lines := make([]string, len(ps))
	for i, p := range ps {
		lines[i] = p.String()
	}
	return strings.Join(lines, "\n")
}

func folderProblem(format string, args ...any) error {
	return Problems{{Message: fmt.Sprintf(format, args...)}}
}

func (ps Problems) sorted() Problems {
	slices.SortStableFunc(ps, func(a, b Problem) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
	})
	return slices.Compact(ps)
}

// unknownName words the complaint about a name that is not among the valid ones.
func unknownName(what, name string, valid []string) string {
	return fmt.Sprintf("unknown %s %q; did you mean %q?", what, name, overlay.Nearest(name, valid))
}

func asStrings[T ~string](values []T) []string {
	strs := make([]string, len(values))
	for i, value := range values {
		strs[i] = string(value)
	}
	return strs
}
