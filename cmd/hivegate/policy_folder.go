package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/hivegate/hivegate/classifier"
	policies "github.com/hivegate/hivegate/policies.d"
	"github.com/hivegate/hivegate/policy"
)

// policyFolder is a folder of policies, loaded as the gateway would load it.
type policyFolder struct {
	dir        string // Empty for the shipped set.
	data       string
	set        *policy.Set
	classifier *classifier.Classifier
}

// offerPolicyFolder gives a command the flags that bear on policies, and returns a function that loads the folder
// in args, or else the configured one. That function prints any mistakes in the files.
func offerPolicyFolder(cmd *cobra.Command) func(args []string) (*policyFolder, error) {
	offerFlags(cmd, policyFlags...)
	return func(args []string) (*policyFolder, error) {
		s, err := loadSettings(cmd)
		if err != nil {
			return nil, err
		}
		if len(args) > 0 {
			s.policies = args[0]
		}
		folder := &policyFolder{dir: s.policies, data: s.auditLocation()}
		for _, file := range s.policiesSavedAsText() {
			printPolicyLine(cmd.ErrOrStderr(), "%s: note: ignored, since its name ends in .txt", file)
		}
		folder.set, folder.classifier, err = s.loadPolicies()
		return folder, folder.report(cmd, err)
	}
}

func (f *policyFolder) files() fs.FS {
	if f.dir == "" {
		return policies.FS
	}
	return os.DirFS(f.dir)
}

// report prints each problem in err with a path that an editor can open, and returns a summary.
func (f *policyFolder) report(cmd *cobra.Command, err error) error {
	problems, ok := errors.AsType[policy.Problems](err)
	if !ok {
		return err
	}
	if len(problems) == 0 {
		return nil
	}
	for _, problem := range problems {
		problem.File = filepath.Join(f.dir, problem.File)
		printPolicyLine(cmd.ErrOrStderr(), "%s", problem)
	}
	return fmt.Errorf("problems found: %d", len(problems))
}

func printPolicyLine(out io.Writer, format string, args ...any) {
	fmt.Fprintln(out, printable(fmt.Sprintf(format, args...)))
}
