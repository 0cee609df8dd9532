package main

import (
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strings"

	"github.com/hivegate/hivegate/classifier"
	"github.com/hivegate/hivegate/internal/auth"
	"github.com/hivegate/hivegate/internal/retry"
	policies "github.com/hivegate/hivegate/policies.d"
	"github.com/hivegate/hivegate/policy"
)

// loadPolicies also returns the classifier whose classes the policies may name.
func (s *settings) loadPolicies() (*policy.Set, *classifier.Classifier, error) {
	classes, err := s.classes.load()
	if err != nil {
		return nil, nil, err
	}
	s.policy.Classes = classes.Classes()
	var folder fs.FS = policies.FS
	if s.policies != "" {
		folder = os.DirFS(s.policies)
	}
	set, err := policy.Load(folder, s.policy)
	return set, classes, err
}

// rules takes the credentials, if any, that YARN is asked with.
func (s *settings) rules(kerberos *auth.Kerberos, log *slog.Logger) (*retry.Rules, error) {
	for _, file := range s.policiesSavedAsText() {
		log.Warn("a policy is ignored, since its name ends in .txt", "file", file)
	}
	set, classes, err := s.loadPolicies()
	if err != nil {
		return nil, err
	}
	if kerberos != nil {
		s.yarn.options.Wrap = kerberos.RoundTripper
	}
	cluster, err := s.yarn.client()
	if err != nil {
		return nil, err
	}
	rules := &retry.Rules{
		Policies: set, Classifier: classes, YARN: cluster, Observe: s.mode == "observe", Limits: s.limits, FixTTL: s.fixTTL, MaxFixes: s.maxFixes,
		KeepHiveRerun: s.keepHiveRerun, AuditLiterals: s.auditLiterals, AuditRowData: s.auditRowData,
	}
	if s.noFixes {
		rules.FixTTL = 0
	}
	return rules, nil
}

// policiesSavedAsText finds files such as a.yaml.txt. Notepad adds that ending, and Explorer hides it.
func (s *settings) policiesSavedAsText() (files []string) {
	entries, _ := os.ReadDir(s.policies) // Loading reports a folder that cannot be read.
	for _, entry := range entries {
		name := strings.ToLower(entry.Name())
		if !strings.HasPrefix(name, ".") && (strings.HasSuffix(name, ".yaml.txt") || strings.HasSuffix(name, ".yml.txt")) {
			files = append(files, filepath.Join(s.policies, entry.Name()))
		}
	}
	return files
}
