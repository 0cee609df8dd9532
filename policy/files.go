package policy

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/hivegate/hivegate/internal/textfile"
)

// Limits on a folder. Test files are larger because they quote whole error messages.
const (
	maxFiles       = 5000
	maxPolicyBytes = 64 << 10
	maxTestBytes   = 1 << 20
)

// listFiles returns the names of the policy files and of the test files, each in order. Other files, such as editors'
// backups and the dot-files of a Kubernetes volume, are ignored.
func listFiles(fsys fs.FS) (policies, tests []string, err error) {
	entries, err := fs.ReadDir(fsys, ".")
	if err != nil {
		return nil, nil, folderProblem("cannot list the policy folder: %v", withoutPath(err))
	}
	for _, entry := range entries {
		name := strings.ToLower(entry.Name())
		ext := path.Ext(name)
		stem := strings.TrimSuffix(name, ext)
		switch {
		case entry.IsDir() || strings.HasPrefix(name, ".") || ext != ".yaml" && ext != ".yml":
		case strings.HasSuffix(stem, ".test") || strings.HasSuffix(stem, "_test"):
			tests = append(tests, entry.Name())
		default:
			policies = append(policies, entry.Name())
		}
	}
	if max(len(policies), len(tests)) > maxFiles {
		return nil, nil, folderProblem("the policy folder has more than %d policy or test files", maxFiles)
	}
	return policies, tests, nil
}

// withoutPath drops a path that is relative to the folder, and so says nothing.
func withoutPath(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

// document is one YAML file, and the problems found in it so far.
type document struct {
	name     string
	text     string
	root     *yaml.Node // Nil if the file could not be parsed.
	problems Problems
	decoded  int
	secrets  []*yaml.Node
}

func (d *document) complain(line int, format string, args ...any) {
	d.problems = append(d.problems, Problem{d.name, line, fmt.Sprintf(format, args...)})
}

func readDocument(fsys fs.FS, name string, limit int) *document {
	d := &document{name: name}
	var err error
	if d.text, err = readText(fsys, name, limit); err == nil {
		d.root, err = textfile.ParseYAML(d.text)
	}
	if mistake, ok := errors.AsType[*textfile.LineError](err); ok {
		d.complain(mistake.Line, "%s", mistake.Message)
	} else if err != nil {
		d.complain(0, "%v", withoutPath(err))
	} else if d.root == nil {
		d.complain(0, "the file is empty")
	}
	return d
}

func readText(fsys fs.FS, name string, limit int) (string, error) {
	if info, err := fs.Stat(fsys, name); err == nil && !info.Mode().IsRegular() {
		return "", errors.New("not a regular file") // Opening a pipe would block.
	}
	file, err := fsys.Open(name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	return textfile.Read(file, limit)
}
